// Controls whose value is a parameter of the URL.
import { timestampFromMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import { HOUR } from "../../../src/model/limits.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { useFeed } from "../api/session.js";
import { setParam, useParam } from "../location.js";

interface FilterProps {
  readonly name: string;
  readonly title: string;
}

export function Search({ name, title }: FilterProps) {
  return (
    <label>
      {title}
      <input type="search" value={useParam(name)} onChange={({ target }) => setParam(name, target.value)} />
    </label>
  );
}

interface ChoiceProps extends FilterProps {
  readonly options: readonly (readonly [value: string, title: string])[];
  readonly byDefault?: string;
}

export function Choice({ name, title, options, byDefault = "" }: ChoiceProps) {
  const chosen = useParam(name) || byDefault;
  // A link may name a cluster that has left, which history still has.
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  return (
    <label>
      {title}
      <select value={chosen} onChange={({ target }) => setParam(name, target.value)}>
        {all.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function ClusterChoice() {
  const names = useFeed().picture?.clusterNames ?? [];
  const options = [
    ["", "All"],
    [FLEET, "Fleet quotas"],
    ...names.map((name) => [name, name] as const),
  ] as const;
  return <Choice name="cluster" title="Cluster" options={options} />;
}

const SPANS = [
  ["1h", "Last hour", 1],
  ["6h", "Last 6 hours", 6],
  ["24h", "Last 24 hours", 24],
  ["7d", "Last 7 days", 7 * 24],
  ["35d", "Last 35 days", 35 * 24],
] as const;

export interface Span {
  readonly name: string;
  readonly startTime: () => Timestamp;
}

export function useSpan(byDefault: (typeof SPANS)[number][0]): Span {
  const wanted = useParam("since");
  const named = (name: string) => SPANS.find(([each]) => each === name);
  const [name, , hours] = named(wanted) ?? named(byDefault) ?? SPANS[0];
  return { name, startTime: () => timestampFromMs(Date.now() - hours * HOUR) };
}

export function SpanChoice({ span }: { span: Span }) {
  const options = SPANS.map(([name, title]) => [name, title] as const);
  return <Choice name="since" title="Time" options={options} byDefault={span.name} />;
}
