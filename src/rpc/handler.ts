import type {
  DescMessage,
  DescMethod,
  DescService,
  MessageInitShape,
  MessageShape,
} from "@bufbuild/protobuf";
import type { Caller } from "../model/caller.js";
import { SECOND } from "../model/limits.js";
import { Refusal } from "../model/refusal.js";
import type { Guard, Guards } from "./access/guards.js";
import type { Visibility } from "./access/authorizer.js";

/** A quiet stream says something this often, so that its reader can tell it from a dead one. */
export const HEARTBEAT = 5 * SECOND;

export interface Call {
  readonly caller: Caller;
  readonly visibility: Visibility;
  /** Aborts when the caller goes away or the service is stopping. */
  readonly signal: AbortSignal;
}

type Handler<M extends Pick<DescMethod, "input" | "output" | "methodKind">> = (
  request: MessageShape<M["input"]>,
  call: Call,
) => M["methodKind"] extends "unary"
  ? Promise<MessageInitShape<M["output"]>>
  : AsyncIterable<MessageInitShape<M["output"]>>;

/** A service's methods, each written once as a function of its request and call. None knows a transport. */
export type Handlers<S extends DescService> = { readonly [M in keyof S["method"]]: Handler<S["method"][M]> };

export type AnyRequest = MessageShape<DescMessage>;
export type AnyResponse = MessageInitShape<DescMessage>;

export interface Route {
  readonly method: DescMethod;
  readonly guard: Guard<AnyRequest>;
  /** Gives a promise for a unary method, and an async iterable for a stream. */
  readonly handle: (request: AnyRequest, call: Call) => unknown;
}

export function routesOf<S extends DescService>(
  service: S,
  guards: Guards<S>,
  handlers: Handlers<S>,
): Route[] {
  return service.methods.map((method) => ({
    method,
    guard: guards[method.localName] as Route["guard"],
    handle: handlers[method.localName] as Route["handle"],
  }));
}

export function shuttingDown(): Refusal {
  return new Refusal("SHUTTING_DOWN", "the service is stopping; connect again");
}
