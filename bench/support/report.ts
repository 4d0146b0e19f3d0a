// The results, as the tables of docs/performance.md.
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";

export const rounded = (figure) =>
  figure === undefined
    ? ""
    : Number(figure.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });

export class Report {
  #load = loadavg()[0];
  #ratios = new Map();
  #measurements = [];
  #notes = [];

  /** `figures` has each side's, by its name. Gives them back. */
  measured(protocol, figures) {
    for (const [name, { p50, p99, cpu, perSecond }] of Object.entries(figures))
      this.#measurements.push([name, protocol, ...[p50, p99, cpu, perSecond].map(rounded)]);
    return figures;
  }

  /** The target is for gRPC, which also stands for work that goes by neither protocol. */
  ratio(work, protocol, figure, target) {
    this.#ratios.set(work, { ...this.#ratios.get(work), [protocol]: figure, ...target });
  }

  note(text) {
    this.#notes.push(text);
  }

  toString() {
    const targets = Array.from(this.#ratios, ([work, { gRPC, Connect, atMost, atLeast }]) => {
      const [target, isMet] =
        atMost === undefined
          ? [`at least ${atLeast}`, gRPC >= atLeast]
          : [`at most ${atMost}`, gRPC <= atMost];
      return [work, target, rounded(gRPC), isMet ? "met" : "**missed**", rounded(Connect)];
    });
    const machine = `Node.js ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}, ${rounded(totalmem() / 2 ** 30)} GiB, load average ${rounded(this.#load)} at the start.`;
    return [
      table(["Work", "Target", "Measured", "Result", "Over Connect"], targets),
      ...this.#notes,
      table(
        ["Work", "Protocol", "Median (ms)", "p99 (ms)", "CPU (ms a call)", "Calls a second"],
        this.#measurements,
      ),
      machine,
    ].join("\n\n");
  }
}

export function table(head, rows) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
