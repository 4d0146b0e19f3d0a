// Takes one assignment's steps, until there is nothing more to write.
import type { Pair } from "../../fleet/assignments/asking.js";
import {
  nextStep,
  type Facts,
  type HubWrite,
  type MemberWrite,
  type Step,
} from "../../fleet/assignments/steps.js";
import { contacts, hubIdentity } from "../../fleet/inventory/contacts.js";
import { hubCall, memberCall, type Call } from "../../kube/assignments/writes.js";
import type { Writer } from "../../ledger/ledger.js";
import { equal } from "../../model/equal.js";
import type { Log } from "../../runtime/logging.js";
import type { Problem } from "../../model/problem.js";
import { quote } from "../../model/text.js";
import type { KubeClient } from "../../apiserver/client.js";
import { hasStatus, KubeError } from "../../apiserver/kube-error.js";
import { isStillListed, readHub, readMember, type HubReading, type MemberReading } from "./reading.js";

/** More steps than any assignment needs. If we get this far, somebody is undoing our writes. */
const MOST_STEPS = 16;
const REMEDY = '; allow the verbs "list", "watch", "create", "patch" and "delete" on "namespaces"';

export interface Dependencies {
  readonly ledger: Pick<Writer, "state">;
  readonly hub: KubeClient;
  /** Uses the credentials of this name of the cluster. Undefined while the member cannot be reached with them. */
  readonly member: KubeClient | undefined;
  readonly log: Log;
}

/** Returns the facts that it finished with, or undefined if it should be retried. Throws if a call fails. */
export async function reconcile(pair: Pair, deps: Dependencies): Promise<Facts | undefined> {
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const hub = await readHub(deps.hub, deps.ledger.state, pair);
    const step = nextStep(hub.facts);
    const taken = await (step.do === "read member" ? visit(step.names, hub, deps) : onHub(step, hub, deps));
    if (taken.do === "rest") return hub.facts;
    // With no client for the member, retrying is useless. The work queue runs it again when one appears.
    if (taken.do === "wait") return deps.member ? undefined : hub.facts;
  }
  return undefined;
}

async function visit(names: readonly string[], hub: HubReading, deps: Dependencies): Promise<Step> {
  const { member: client, ledger } = deps;
  const report = (member: Problem) => onHub(nextStep({ ...hub.facts, member }), hub, deps);
  if (!client) {
    const error = ledger.state.get(contacts, [hub.facts.pair.cluster])?.trouble;
    return error ? report({ reason: error.reason, message: error.message }) : { do: "wait" };
  }
  const reporting = (action: string) => async (error: unknown) => {
    if (error instanceof KubeError && !hasStatus(error, 409)) await report(memberProblem(action, error));
    throw error;
  };

  const member = await readMember(client, names, hubIdentity(ledger.state)).catch(
    reporting("read namespaces"),
  );
  const step = nextStep({ ...hub.facts, member: member.facts });
  if (!isInMember(step)) return onHub(step, hub, deps);
  if (step.do === "delete namespace" && !(await isStillDue(step, hub, member, deps))) return { do: "wait" };
  await send(client, memberCall(step, member.stored)).catch(reporting(step.do));
  if (step.do === "create namespace") deps.log.info({}, `made the namespace ${quote(step.name)}`);
  if (step.do === "delete namespace") deps.log.info({}, `deleted the namespace ${quote(step.target.name)}`);
  return step;
}

/** Checks the hub again just before a deletion, since the label may have come back while we read the member. */
async function isStillDue(
  step: MemberWrite,
  { facts: { pair } }: HubReading,
  member: MemberReading,
  { hub, ledger }: Dependencies,
): Promise<boolean> {
  if (!(await isStillListed(hub, ledger.state, pair.cluster))) return false;
  const { facts } = await readHub(hub, ledger.state, pair);
  return equal(step, nextStep({ ...facts, member: member.facts }));
}

async function onHub(step: Step, { facts, stored }: HubReading, { hub, log }: Dependencies): Promise<Step> {
  if (!isOnHub(step)) return step;
  await send(hub, hubCall(step, facts.pair, stored));
  if ("leaves" in step && step.leaves) {
    const fields = { identity: facts.object?.status.identity };
    log.info(fields, `left the namespace ${quote(step.leaves)} in the member`);
  }
  return step;
}

function isInMember(step: Step): step is MemberWrite {
  return step.do.endsWith(" namespace");
}

function isOnHub(step: Step): step is HubWrite {
  return step.do === "report" || step.do.endsWith(" object");
}

function send(client: KubeClient, call: Call): Promise<unknown> {
  if (call.verb === "delete") return client.delete(call.path, call.preconditions);
  return call.verb === "create"
    ? client.create(call.path, call.body)
    : client.mergePatch(call.path, call.body);
}

function memberProblem(action: string, error: KubeError): Problem {
  const message = `cannot ${action} in the member: ${error.message}`;
  if (hasStatus(error, 403)) return { reason: "Forbidden", message: message + REMEDY };
  return { reason: hasStatus(error, 400, 422) ? "Refused" : "Unreachable", message };
}
