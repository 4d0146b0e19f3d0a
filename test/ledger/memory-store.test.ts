import { MemoryStore } from "../../src/ledger/memory-store.js";
import { storeContract } from "./store-contract.js";

describe("the memory store", () => {
  storeContract((options) => new MemoryStore(options));
});
