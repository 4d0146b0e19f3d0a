// Sets this process's wall clock a minute ahead.
const AHEAD_MS = 60_000;
const TrueDate = Date;

globalThis.Date = class extends TrueDate {
  constructor(...given) {
    super(...(given.length > 0 ? given : [Date.now()]));
  }

  static now() {
    return TrueDate.now() + AHEAD_MS;
  }
};
Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + AHEAD_MS });
