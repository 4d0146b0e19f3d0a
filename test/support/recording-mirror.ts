/** Stands where a source's Mirror does, and keeps what it was told and in which order. */
export class RecordingMirror {
  /** Each is `{ method, ...its arguments }`. */
  calls = [];
  /** Runs before each call takes effect. It may take its time, or throw as an absent store would. */
  before = () => undefined;
  #objects = new Map();

  now() {
    return Date.now();
  }

  async put(objects) {
    await this.#record({ method: "put", objects });
    for (const object of objects) this.#objects.set(keyOf(object), object);
  }

  async remove(objects) {
    await this.#record({ method: "remove", objects });
    for (const object of objects) this.#objects.delete(keyOf(object));
  }

  async replace(kinds, objects) {
    await this.#record({ method: "replace", kinds, objects });
    for (const [key, { kind }] of this.#objects) if (kinds.includes(kind)) this.#objects.delete(key);
    for (const object of objects) this.#objects.set(keyOf(object), object);
  }

  async confirm(time, problems) {
    await this.#record({ method: "confirm", time, problems });
  }

  async reportError(error) {
    await this.#record({ method: "reportError", ...error });
  }

  get(kind, name) {
    return this.#objects.get(keyOf({ kind, name }));
  }

  names(kind) {
    return [...this.#objects.values()].flatMap((object) => (object.kind === kind ? object.name : [])).sort();
  }

  callsTo(...methods) {
    return this.calls.filter(({ method }) => methods.includes(method));
  }

  /** The latest confirmation or error. */
  get report() {
    return this.callsTo("confirm", "reportError").at(-1);
  }

  async #record(call) {
    await this.before(call);
    this.calls.push(call);
  }
}

function keyOf({ kind, name }) {
  return `${kind}/${name}`;
}
