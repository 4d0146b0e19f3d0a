// A quota's generations: what changed in each, and what each validator said.
import { editBetween, specLines } from "../../../src/phrases/specs.js";
import { distance } from "../../../src/phrases/words.js";
import type { Generation, Quota, QuotaSpec, Verdict } from "../api/schema.js";
import { Badge, ValidityBadge } from "./badges.js";
import { Table, type Column } from "./table.js";

export function Generations({ quota, earlier }: { quota: Quota; earlier: readonly Generation[] }) {
  const generations = [...(quota.latest ? [quota.latest] : []), ...earlier];
  const columns: Column<Generation>[] = [
    {
      title: "Generation",
      cell: ({ number }) => (
        <>
          {String(number)} {number === quota.enforced?.number && <Badge tone="good">Enforced</Badge>}
        </>
      ),
    },
    {
      title: "Seen",
      cell: ({ time, changedBy }) => `${distance(time)} ago${changedBy && `, by ${changedBy}`}`,
    },
    {
      title: "Change",
      kind: "wide",
      cell: (generation) => (
        <SpecEdit
          before={generations[generations.indexOf(generation) + 1]?.spec}
          after={generation.spec}
          cluster={quota.cluster}
          currency={quota.usage?.currency}
        />
      ),
    },
    { title: "Verdicts", kind: "wide", cell: ({ verdicts }) => <Verdicts verdicts={verdicts} /> },
  ];
  return <Table rows={generations} columns={columns} empty="It has no generations." />;
}

interface SpecEditProps {
  readonly before: QuotaSpec | undefined;
  readonly after: QuotaSpec | undefined;
  readonly cluster: string;
  readonly currency: string | undefined;
}

export function SpecEdit({ before, after, cluster, currency }: SpecEditProps) {
  const linesOf = (spec: QuotaSpec | undefined) => (spec ? specLines(spec, cluster, currency) : []);
  const { removed, added } = editBetween(linesOf(before), linesOf(after));
  if (removed.length + added.length === 0)
    return before?.redacted || after?.redacted ? "Nothing that you may see changes." : "Nothing changes.";
  return (
    <span className="edit">
      {removed.map((line, index) => (
        <del key={index}>− {line}</del>
      ))}
      {added.map((line, index) => (
        <ins key={index}>+ {line}</ins>
      ))}
    </span>
  );
}

export function Verdicts({ verdicts }: { verdicts: readonly Verdict[] }) {
  return (
    <ul className="lines">
      {verdicts.map(({ validator, validity, message }) => (
        <li key={validator}>
          <ValidityBadge validity={validity} /> {validator}
          {message && `: ${message}`}
        </li>
      ))}
    </ul>
  );
}
