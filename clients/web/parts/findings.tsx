// What Explain has found, each with what to do about it.
import { useState } from "react";
import { describeHolder } from "../../../src/phrases/holders.js";
import { counted } from "../../../src/phrases/words.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { Severity, type ExplainResponse, type Finding } from "../api/schema.js";
import { takesRoom } from "../limits.js";
import { ClusterLink, Link, usePage } from "../location.js";
import { Badge } from "./badges.js";
import { Command } from "./command.js";
import { Note } from "./page.js";
import { More } from "./table.js";

const FINDINGS_AT_FIRST = 4;
const OPEN_AT_FIRST = 2;
const MORE_FINDINGS = 25;
const MOST_HOLDERS = 3;

export function isBlocking({ severity }: Finding): boolean {
  return severity >= Severity.ERROR;
}

export function Findings({ explained }: { explained: ExplainResponse }) {
  const [most, setMost] = useState(FINDINGS_AT_FIRST);
  const findings = explained.findings.filter(({ severity }) => severity !== Severity.INFO);
  const leftOff = explained.findingCount - explained.findings.length;
  if (findings.length === 0)
    return (
      <Note>
        <Badge tone="good">Clear</Badge> Nothing stands in the way of new nodes.
      </Note>
    );

  // A finding stays open while its figures change, so its key has none of them.
  const counts = new Map<string, number>();
  const keyOf = ({ reason, cluster, quota, group }: Finding) => {
    const key = [reason, cluster, quota, group].join(" ");
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return `${key} ${counts.get(key) ?? 0}`;
  };
  return (
    <>
      {findings.slice(0, most).map((finding, index) => (
        <FindingDetails key={keyOf(finding)} finding={finding} isNearTop={index < OPEN_AT_FIRST} />
      ))}
      <More shown={most} count={findings.length} onMore={() => setMost(most + MORE_FINDINGS)} />
      {leftOff > 0 && most >= findings.length && (
        <Note>There are {counted(leftOff, "more finding")}. Each cluster's page has its own.</Note>
      )}
    </>
  );
}

function FindingDetails({ finding, isNearTop }: { finding: Finding; isNearTop: boolean }) {
  const { cluster, quota, fleetQuota, cause, details, holders, holderCount, remedies } = finding;
  const [startsOpen] = useState(isNearTop && isBlocking(finding));
  const page = usePage();
  const isInCluster = cluster !== "" && cluster !== FLEET;
  return (
    <details className="finding" open={startsOpen}>
      <summary>
        {isBlocking(finding) ? <Badge tone="bad">Blocked</Badge> : <Badge tone="warning">Warning</Badge>}{" "}
        <span>
          {isInCluster && <strong>{cluster}: </strong>}
          {cause}
        </span>
      </summary>
      <div className="explanation">
        <ul>
          {details.map((detail, index) => (
            <li key={index}>{detail}</li>
          ))}
          {holders
            .filter(takesRoom)
            .slice(0, MOST_HOLDERS)
            .map((holder, index) => (
              <li key={`holder ${index}`}>
                {holder.cluster && `${holder.cluster}: `}
                {describeHolder(holder)}
              </li>
            ))}
          {quota !== "" && page !== "quota" && (
            <li>
              <Link page="quota" params={{ cluster: fleetQuota ? FLEET : cluster, name: quota }}>
                {holderCount > MOST_HOLDERS ? "All its holders, and more" : "More"} about {quota}
              </Link>
            </li>
          )}
          {quota === "" && isInCluster && page !== "cluster" && (
            <li>
              Cluster <ClusterLink name={cluster} />
            </li>
          )}
        </ul>
        <ul>
          {remedies.map(({ description, command }, index) => (
            <li key={index}>
              {index > 0 ? `Or ${description.charAt(0).toLowerCase()}${description.slice(1)}` : description}
              {command.length > 0 && <Command words={command} />}
            </li>
          ))}
        </ul>
      </div>
    </details>
  );
}
