// Loaded into a service, it plants a common kind of leak: every AbortController is kept, with all that listens to it.
const kept = [];

globalThis.AbortController = class extends AbortController {
  constructor() {
    super();
    kept.push(this);
  }
};
