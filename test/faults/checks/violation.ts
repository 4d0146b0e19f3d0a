export function violation(kind, event, message) {
  return { kind, time: event?.time, message };
}
