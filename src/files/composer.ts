import {
  EVENT_ID,
  getScalarValue,
  SCALAR_STYLE,
  type AliasEvent,
  type Event,
  type MappingEvent,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { isJsonObject } from "../kube/fields.js";
import { MIB } from "../model/limits.js";
import { quote, shorten } from "../model/text.js";
import { FileError } from "./file-error.js";
import { lineFinder } from "./lines.js";

export interface Document {
  /** Maps, lists, null and strings. Without `Typing`, a number or a boolean is the text that was written. */
  readonly value: unknown;
  readonly line: number;
  /** The line of a map or list within `value`. For anything else, `otherwise` or the document's own. */
  readonly lineOf: (part: unknown, otherwise?: number) => number;
  /** If `value` is a map, the line of each of its keys. */
  readonly keyLines: ReadonlyMap<string, number>;
  /** Unquoted text such as 010, to which kubectl gives another value as octal, and a line that has it. */
  readonly octals: ReadonlyMap<string, number>;
}

/** The value of an unquoted scalar; undefined if JSON has none for it. */
export type Typing = (text: string) => string | number | bigint | boolean | undefined;

interface Parsed {
  readonly file: string;
  readonly text: string;
  readonly json: boolean;
  readonly events: readonly Event[];
  readonly typing: Typing;
}

type NodeEvent = AliasEvent | MappingEvent | ScalarEvent | SequenceEvent;

const ABSENT = -1;
const NULL = /^(|~|null|Null|NULL)$/;
const OCTAL = /^[-+]?0+[1-7][0-7]+$/;
const JSON_LITERAL = /^(true|false|null|-?\d+(\.\d+)?([eE][-+]?\d+)?)$/;
/** Comes with text copied from a web page. YAML takes it as part of the key, which then moves out a level. */
const FALSE_INDENT = /^[\u00a0\u2007\u202f\u3000]/;
const TEXT_TAG = /^!!(str|int|float|bool|timestamp)$/;

/** Sizes are in characters, and each value counts as this many more, so that empty ones are not free. */
const VALUE_SIZE = 16;
const MOST_ALIASED = 32 * MIB;

/**
 * Makes values from the parser's events. The library's own step for this forgets lines and quotes, and
 * bounds how many aliases there are but not how much they stand for.
 */
export class Composer {
  private readonly lineAt: (offset: number) => number;
  private readonly lines = new Map<unknown, number>();
  private readonly anchors = new Map<string, { value: unknown; size: number }>();
  private octals = new Map<string, number>();
  private next = 0;
  private line = 1;
  private size = 0;
  private aliased = 0;

  constructor(private readonly parsed: Parsed) {
    this.lineAt = lineFinder(parsed.text);
  }

  documents(): Document[] {
    const { lines } = this;
    const documents: Document[] = [];
    while (this.parsed.events[this.next++]?.type === EVENT_ID.DOCUMENT) {
      this.anchors.clear();
      this.octals = new Map();
      for (let event; (event = this.child());) {
        const { line, octals } = this;
        const keyLines = new Map<string, number>();
        const value = this.node(event, keyLines);
        const lineOf = (part: unknown, otherwise = line) => lines.get(part) ?? otherwise;
        if (value !== null) documents.push({ value, line, octals, lineOf, keyLines });
      }
    }
    return documents;
  }

  /** Moves to the next node of the open document, map or list, or past its end. */
  private child(): NodeEvent | undefined {
    const event = this.parsed.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const start =
      "start" in event ? event.start : "valueStart" in event ? event.valueStart : event.anchorStart;
    if (start !== ABSENT) this.line = this.lineAt(start);
    return event;
  }

  private node(event: NodeEvent, keyLines?: Map<string, number>): unknown {
    const anchor = this.parsed.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(anchor);

    const { line, size } = this;
    this.size += VALUE_SIZE;
    let value;
    if (event.type === EVENT_ID.SCALAR) value = this.scalar(event);
    else {
      value = event.type === EVENT_ID.MAPPING ? this.map(keyLines) : this.list();
      this.lines.set(value, line);
    }
    // Known only once it is complete, so no value can contain itself.
    if (anchor) this.anchors.set(anchor, { value, size: this.size - size });
    return value;
  }

  private alias(name: string): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor)
      throw this.error(`the alias ${quote(name)} has no complete anchor above it in this document`);
    this.size += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > MOST_ALIASED) throw this.error(`aliases expand to over ${MOST_ALIASED / MIB} MiB`);
    return anchor.value;
  }

  private scalar(event: ScalarEvent): unknown {
    const text = detached(getScalarValue(this.parsed.text, event));
    const tag = this.parsed.text.slice(event.tagStart, event.tagEnd);
    this.size += text.length;
    if (tag === "!!null") return null;
    if (tag && !TEXT_TAG.test(tag))
      throw this.error(`the tag ${quote(tag)} is not supported; write the value`);
    if (tag ? tag === "!!str" : event.style !== SCALAR_STYLE.PLAIN) return text;

    // YAML would take a comment or a missing comma in JSON as part of the next key.
    if (this.parsed.json && !JSON_LITERAL.test(text)) {
      const start = quote(shorten(text, 20));
      throw this.error(`${start} is not valid JSON, which has commas, quoted text and no comments`);
    }
    if (OCTAL.test(text)) this.octals.set(text, this.line);
    if (NULL.test(text)) return null;
    const value = this.parsed.typing(text);
    if (value === undefined) throw this.error(`JSON has no number ${text}; put it in quotes if it is text`);
    return value;
  }

  private list(): unknown[] {
    const items = [];
    for (let event; (event = this.child());) items.push(this.node(event));
    return items;
  }

  private map(keyLines?: Map<string, number>): object {
    const entries = new Map<string, unknown>();
    let merged: [string, unknown][] = [];
    for (let event; (event = this.child());) {
      const key = this.key(event);
      if (!this.parsed.json && FALSE_INDENT.test(key))
        throw this.error("is indented with no-break spaces; use plain ones");
      if (entries.has(key)) throw this.duplicate(key);
      keyLines?.set(key, this.line);
      const valueEvent = this.child();
      const value = valueEvent && this.node(valueEvent);
      if (key === "<<") merged = this.entriesToMerge(value);
      entries.set(key, value);
    }
    entries.delete("<<");
    for (const [key, value] of merged) if (!entries.has(key)) entries.set(key, value);
    return Object.fromEntries(entries);
  }

  private key(event: NodeEvent): string {
    const key = this.node(event);
    if (typeof key === "string") return key;
    if (typeof key === "bigint" || typeof key === "number" || typeof key === "boolean") return String(key);
    if (event.type === EVENT_ID.SCALAR) return getScalarValue(this.parsed.text, event);
    throw this.error("a key must be text; if this is a {{ template }}, render it first");
  }

  private entriesToMerge(value: unknown): [string, unknown][] {
    const maps = [value].flat();
    if (!maps.every(isJsonObject)) throw this.error('"<<" takes a map, or a list of maps');
    return maps.flatMap((map) => Object.entries(map));
  }

  private duplicate(key: string): FileError {
    const remedy = key === "apiVersion" || key === "kind" ? 'put "---" between objects' : "keep one";
    return this.error(`the key ${quote(key)} is given twice; ${remedy}`);
  }

  private error(complaint: string): FileError {
    return new FileError({ file: this.parsed.file, line: this.line }, complaint);
  }
}

/** A copy. V8's substrings point into their source, so one name in the ledger would keep a whole dump alive. */
function detached(text: string): string {
  return ` ${text}`.slice(1);
}
