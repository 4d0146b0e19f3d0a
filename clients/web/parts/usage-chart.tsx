// One limit's use over time. Time that was not recorded is left empty and shaded, and refusals are marked.
import { useEffect, useRef } from "react";
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { SECOND } from "../../../src/model/limits.js";
import { HOURLY_COST } from "../../../src/model/names.js";
import { isMeasuredInBytes } from "../../../src/model/quantity.js";
import { counted } from "../../../src/phrases/words.js";
import type { Event, ResourceUse, UsagePeriod } from "../api/schema.js";
import { inUnits, lasting, moment, msOf, resourceName } from "../units.js";

const HEIGHT = 200;
/** How the legend draws each series. It takes the colours as variables, so that it follows a change of theme. */
const MARKERS: UPlot.Legend.Markers = {
  dash: (_, series) => ["none", "solid", "dotted", "dashed"][series] ?? "solid",
  stroke: (_, series) => (series === 3 ? "var(--text)" : "var(--accent)"),
  fill: (_, series) => (series === 1 ? "var(--accent-area)" : "none"),
};

type Interval = readonly [from: number, to: number];

export interface UsageOverTime {
  readonly span: Interval;
  readonly stepSeconds: number;
  readonly periods: readonly UsagePeriod[];
  readonly episodes: readonly Event[];
}

interface Step {
  readonly during: Interval;
  /** Undefined in a gap. */
  readonly use?: ResourceUse;
}

export function UsageChart({ history, resource }: { history: UsageOverTime; resource: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const plot = plotIn(element, history, resource);
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => plot.redraw(false, true);
    return () => {
      theme.onchange = null;
      sizes.disconnect();
      plot.destroy();
    };
  }, [history, resource]);

  const uses = stepsOf(history, resource).flatMap(({ use }) => use ?? []);
  const peak = inUnits(resource, Math.max(...uses.map((use) => use.peak)), uses.at(-1)?.currency);
  const total = (field: "fullSeconds" | "recordedSeconds") => uses.reduce((sum, use) => sum + use[field], 0);
  const [full, refusals] = [total("fullSeconds"), refusalsOf(history, resource).length];
  return (
    <figure className="chart">
      <figcaption>
        <strong>{resourceName(resource)}</strong>{" "}
        <span className="quiet">
          Peak {peak}. {full > 0 ? `Full for ${lasting(full)} of` : "Never full in"}{" "}
          {lasting(total("recordedSeconds"))} recorded.
          {refusals > 0 && ` ${counted(refusals, "episode")} of refusals.`}
        </span>
      </figcaption>
      <div ref={holder} aria-hidden />
    </figure>
  );
}

function stepsOf({ span: [start, end], stepSeconds, periods }: UsageOverTime, resource: string): Step[] {
  const byStart = new Map(periods.map(({ startTime, resources }) => [msOf(startTime), resources]));
  const steps: Step[] = [];
  for (let from = start; from < end; from += stepSeconds * SECOND) {
    const use = byStart.get(from)?.find((each) => each.resource === resource);
    steps.push({ during: [from, Math.min(end, from + stepSeconds * SECOND)], use });
  }
  return steps;
}

function refusalsOf({ episodes }: UsageOverTime, resource: string): Interval[] {
  return episodes.flatMap(({ time, episode }) =>
    episode?.resource === resource ? [[msOf(time), msOf(episode.endTime)] as const] : [],
  );
}

function plotIn(element: HTMLElement, history: UsageOverTime, resource: string): UPlot {
  const steps = stepsOf(history, resource);
  const currency = steps.findLast(({ use }) => use)?.use?.currency;
  const colour = (name: string) => () => getComputedStyle(element).getPropertyValue(`--${name}`);
  const line = (label: string, more: UPlot.Series): UPlot.Series => ({
    label,
    points: { show: false },
    value: (_, amount: number | null) => (amount === null ? "" : inUnits(resource, amount, currency)),
    ...more,
  });
  const axis = {
    stroke: colour("quiet"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };

  const options: UPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [14, 20, 0, 0],
    cursor: { y: false, drag: { x: false } },
    legend: { markers: MARKERS },
    scales: { y: { range: (_, __, most) => [0, 1.08 * most || 1] } },
    axes: [
      { ...axis, grid: { show: false }, space: 70, size: 30, values: (_, ticks) => ticks.map(timeTick) },
      {
        ...axis,
        size: 72,
        incrs: tickStepsFor(resource),
        values: (_, ticks) => ticks.map((tick) => inUnits(resource, tick, currency)),
      },
    ],
    series: [
      { label: "Time", value: (_, time: number | null) => (time === null ? "" : moment(time)) },
      line("Mean", { stroke: colour("accent"), fill: colour("accent-area"), width: 1.5 }),
      line("Peak", { stroke: colour("accent"), width: 1, dash: [2, 2] }),
      line("Limit", { stroke: colour("text"), width: 1.5, dash: [8, 5] }),
    ],
    hooks: {
      drawClear: [
        (plot) => {
          plot.ctx.fillStyle = colour("gap")();
          for (const { during, use } of steps) if (!use) plot.ctx.fillRect(...boxOf(plot, during));
        },
      ],
      draw: [
        (plot) => {
          plot.ctx.fillStyle = colour("bad")();
          for (const during of refusalsOf(history, resource)) markAbove(plot, during);
        },
      ],
    },
  };
  // Two points for each period make it a level step, with nothing drawn across a gap.
  const times = steps.flatMap(({ during: [from, to] }) => [from, to - 1]);
  const levels = (field: "mean" | "peak" | "limit") =>
    steps.flatMap(({ use }) => [use?.[field] ?? null, use?.[field] ?? null]);
  return new UPlot(options, [times, levels("mean"), levels("peak"), levels("limit")], element);
}

/** Midnight shows as the date. */
function timeTick(time: number): string {
  const [date = "", clock = ""] = moment(time).split(", ");
  return clock === "00:00:00" ? date : clock.slice(0, 5);
}

function tickStepsFor(resource: string): number[] {
  if (isMeasuredInBytes(resource)) return Array.from({ length: 64 }, (_, power) => 2 ** power);
  const smallest = resource === HOURLY_COST ? -2 : 0;
  return Array.from({ length: 20 }, (_, at) =>
    [1, 2, 5].map((digit) => digit * 10 ** (smallest + at)),
  ).flat();
}

function boxOf(plot: UPlot, during: Interval): [left: number, top: number, width: number, height: number] {
  const { left, top, width, height } = plot.bbox;
  const [from = 0, to = 0] = during.map((time) =>
    Math.round(Math.min(Math.max(plot.valToPos(time, "x", true), left), left + width)),
  );
  return [from, top, to - from, height];
}

/** A triangle where an episode began, and a line for as long as it lasted. */
function markAbove(plot: UPlot, during: Interval): void {
  const [[left, top, width], size] = [boxOf(plot, during), 5 * devicePixelRatio];
  plot.ctx.fill(new Path2D(`M ${left} ${top} l ${-size} ${-2 * size} h ${2 * size} z`));
  plot.ctx.fillRect(left, top - 2 * size, width, 0.6 * size);
}
