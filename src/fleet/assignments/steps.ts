// Decides the next single step in reconciling an assignment. Nothing is remembered between steps.
import { equal } from "../../model/equal.js";
import type { Labels } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { quote } from "../../model/text.js";
import type { AssignmentObject, AssignmentStatus, Namespace } from "../observed.js";
import { askerIn, obstacleIn, type Setting } from "./asking.js";
import { isMadeFor, namesFor, type Marks, type MemberNamespace } from "./ownership.js";

const STILL_TERMINATING: Problem = {
  reason: "NamespaceTerminating",
  message: "the member is still deleting the namespace",
};

export interface MemberFacts {
  readonly identity: string;
  readonly isHub: boolean;
  /** Those of `namesFor` that exist. */
  readonly namespaces: readonly MemberNamespace[];
}

export interface Facts extends Setting {
  readonly object: AssignmentObject | undefined;
  /** Undefined until a "read member" step has run, so that steps on the hub work while the member is down. */
  readonly member?: MemberFacts | Problem;
}

/** `leaves` names a namespace that stays behind in a member, with no assignment. */
export type HubWrite =
  | { readonly do: "create object"; readonly hubUid: string; readonly labels: Labels }
  | { readonly do: "update object"; readonly labels: Labels }
  | { readonly do: "report"; readonly status: AssignmentStatus; readonly leaves?: string }
  | { readonly do: "delete object" }
  | { readonly do: "release object"; readonly leaves?: string };

export type MemberWrite =
  | { readonly do: "create namespace"; readonly name: string; readonly marks: Marks; readonly labels: Labels }
  | {
      readonly do: "update namespace";
      readonly target: MemberNamespace;
      readonly marks: Marks;
      readonly labels: Labels;
    }
  | { readonly do: "delete namespace"; readonly target: MemberNamespace };

export type Step =
  | HubWrite
  | MemberWrite
  | { readonly do: "read member"; readonly names: readonly string[] }
  /** The assignment is reconciled. */
  | { readonly do: "rest" }
  /** It is not reconciled, but no write would help now. */
  | { readonly do: "wait" };

const [REST, WAIT] = [{ do: "rest" }, { do: "wait" }] as const;

export function nextStep(facts: Facts): Step {
  const { object } = facts;
  const asker = obstacleIn(facts) ? undefined : askerIn(facts);
  if (!object) return asker ? { do: "create object", hubUid: asker.uid, labels: asker.labels } : REST;
  if (asker?.uid === object.hubUid && !object.deleting) return provide(facts, object, asker);
  return object.held ? withdraw(facts, object) : REST;
}

function provide(
  { pair, member }: Facts,
  object: AssignmentObject,
  { uid: hubUid, labels }: Namespace,
): Step {
  if (!object.held || !equal(object.labels, labels)) return { do: "update object", labels };
  const names = namesFor(pair, hubUid);
  if (!member) return { do: "read member", names };

  const { status } = object;
  if ("reason" in member) {
    const phase = status.phase === "ready" ? "ready" : "pending";
    return report(object, { ...status, phase, problem: member }) ?? WAIT;
  }

  const { identity, namespaces } = member;
  const pending = { phase: "pending", identity } as const;
  if (status.identity !== identity) return { do: "report", status: pending, leaves: status.namespace?.name };

  const marks = { ...pair, hubUid, objectUid: object.uid };
  const target = namespaces.find((each) => isMadeFor(each, pair) && each.marks.hubUid === hubUid);
  if (target?.deleting) return report(object, { ...pending, problem: STILL_TERMINATING }) ?? WAIT;
  if (target) {
    const isInStep = equal([target.seal, target.marks, target.labels], [target.uid, marks, labels]);
    if (!isInStep) return { do: "update namespace", target, marks, labels };
    const namespace = { name: target.name, uid: target.uid };
    return report(object, { phase: "ready", identity, namespace }) ?? REST;
  }

  // If the member is the hub itself, the plain name belongs to the requesting namespace, even if that was just deleted.
  const usable = member.isHub ? names.slice(1) : names;
  const name = usable.find((each) => !namespaces.some((taken) => taken.name === each));
  if (name === undefined) return report(object, { ...pending, problem: nameTaken(names) }) ?? WAIT;
  if (status.phase !== "pending" || status.namespace) return { do: "report", status: pending };
  return { do: "create namespace", name, marks, labels };
}

/** Ends an assignment. Its object stays until the member's namespace is gone, in case the label is put back. */
function withdraw(facts: Facts, object: AssignmentObject): Step {
  const { pair, inventory, member } = facts;
  const { status } = object;
  const finish = (leaves: string | undefined): Step =>
    object.deleting ? { do: "release object", leaves } : { do: "delete object" };

  const asker = askerIn(facts);
  // If the label still requests it, someone has deleted only the object, and the member's namespace must stay.
  const mayDelete = inventory?.policy === "delete" && !obstacleIn(facts) && asker?.uid !== object.hubUid;
  if (!mayDelete || status.identity === "") return finish(status.namespace?.name);
  if (!member) return { do: "read member", names: namesFor(pair, object.hubUid) };

  const terminating = { ...status, phase: "terminating", problem: undefined } as const;
  if ("reason" in member) return report(object, { ...terminating, problem: member }) ?? WAIT;
  if (member.identity !== status.identity) return finish(status.namespace?.name);

  const target = member.namespaces.find(
    (each) =>
      isMadeFor(each, pair) && each.marks.objectUid === object.uid && each.marks.hubUid !== asker?.uid,
  );
  if (!target) return finish(member.namespaces.find(({ uid }) => uid === status.namespace?.uid)?.name);
  if (target.deleting) return report(object, { ...terminating, problem: STILL_TERMINATING }) ?? WAIT;
  // Report Terminating before deleting, so that nobody sees Ready for a namespace that is going away.
  if (status.phase !== "terminating") return { do: "report", status: terminating };
  return { do: "delete namespace", target };
}

function report(object: AssignmentObject, status: AssignmentStatus): Step | undefined {
  return equal(object.status, status) ? undefined : { do: "report", status };
}

function nameTaken(names: readonly string[]): Problem {
  const message = `the member has namespaces ${names.map(quote).join(" and ")} that were not made for this assignment`;
  return { reason: "NameTaken", message };
}
