// Reads the fields of a Kubernetes object whose structure has not been checked.
import { quote } from "../model/text.js";

export type JsonObject = Readonly<Record<string, unknown>>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Reading never throws. A value of the wrong type reads as empty and adds an error, so that one malformed object is
 * reported without stopping the rest.
 */
export class Field {
  constructor(
    readonly value: unknown,
    readonly complaints: string[] = [],
    private readonly path = "",
  ) {}

  get missing(): boolean {
    return this.value === undefined || this.value === null;
  }

  complain(complaint: string): void {
    const full = this.path ? `${this.path}: ${complaint}` : complaint;
    if (this.complaints.length < 20 && !this.complaints.includes(full)) this.complaints.push(full);
  }

  at(key: string): Field {
    const object = this.object();
    const value = Object.hasOwn(object, key) ? object[key] : undefined;
    return new Field(value, this.complaints, this.pathTo(key));
  }

  /** Adds an error for every key but these. */
  only(...known: string[]): this {
    for (const key of this.keys()) {
      if (!known.includes(key)) this.complain(`unknown key ${quote(key)}; use ${known.join(" or ")}`);
    }
    return this;
  }

  /** The path of every key but these. */
  pathsBut(...known: string[]): string[] {
    return this.keys().flatMap((key) => (known.includes(key) ? [] : this.pathTo(key)));
  }

  keys(): string[] {
    return Object.keys(this.object());
  }

  entries(): [string, Field][] {
    return this.keys().map((key) => [key, this.at(key)]);
  }

  items(): Field[] {
    if (Array.isArray(this.value)) {
      return this.value.map((item, index) => new Field(item, this.complaints, `${this.path}[${index}]`));
    }
    if (!this.missing) this.complain("must be a list");
    return [];
  }

  /** The items of a list whose `key` has one of these values, such as the conditions of one type. */
  where(key: string, ...values: readonly string[]): Field[] {
    return this.items().filter((item) => values.includes(item.at(key).text()));
  }

  /** A number or a boolean reads as its text, since people leave the quotes off. */
  text(): string {
    const { value } = this;
    if (typeof value === "string") return value;
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    if (!this.missing) this.complain("must be a single value");
    return "";
  }

  texts(): string[] {
    return this.items().map((item) => item.text());
  }

  textMap(): Map<string, string> {
    return new Map(this.entries().map(([key, field]) => [key, field.text()]));
  }

  /** 0 when missing. */
  wholeNumber(): number {
    const text = this.text();
    if (/^\d{0,15}$/.test(text)) return Number(text);
    this.complain(`${quote(text)} is not a whole number`);
    return 0;
  }

  private pathTo(key: string): string {
    return this.path ? `${this.path}.${key}` : key;
  }

  private object(): JsonObject {
    if (isJsonObject(this.value)) return this.value;
    if (!this.missing) this.complain("must be a map of keys and values");
    return {};
  }
}
