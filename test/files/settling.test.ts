import assert from "node:assert/strict";
import { FileError } from "../../src/files/file-error.js";
import { Settling } from "../../src/files/settling.js";

const UNREADABLE = new FileError({ file: "any" }, "cannot be read");

/** Shows listings to a Settling, one every 250 ms. A file is given as its text. */
function settledOn(files) {
  const settling = new Settling();
  let now = 0;
  let believed;
  const mapValues = (entries, change) => [...entries].map(([path, value]) => [path, change(value)]);

  /** Returns what is believed after that many polls. */
  function see(seen, polls = 1) {
    const toEntry = (text) => (text instanceof FileError ? text : { stamp: text, size: text.length });
    for (let poll = 0; poll < polls; poll++) {
      const settled = settling.see(new Map(mapValues(Object.entries(seen), toEntry)), (now += 250));
      if (settled) believed = Object.fromEntries(mapValues(settled.listing, (entry) => entry.stamp ?? entry));
    }
    return believed;
  }

  assert.deepEqual(see(files, 2), files);
  return see;
}

describe("Settling", () => {
  it("believes new content once it is seen twice", () => {
    const see = settledOn({ a: "old" });
    assert.deepEqual(see({ a: "ne" }), { a: "old" });
    assert.deepEqual(see({ a: "new" }), { a: "old" });
    assert.deepEqual(see({ a: "new" }), { a: "new" });
  });

  for (const [state, files] of Object.entries({
    empty: { a: "" },
    missing: {},
    unreadable: { a: UNREADABLE },
  })) {
    it(`does not believe a file that is ${state} during a save`, () => {
      const see = settledOn({ a: "old" });
      assert.deepEqual(see(files, 4), { a: "old" });
      assert.deepEqual(see({ a: "new" }), { a: "old" });
      assert.deepEqual(see({ a: "new" }), { a: "new" });
    });

    it(`believes a file that is ${state} for a second`, () => {
      assert.deepEqual(settledOn({ a: "old" })(files, 5), files);
    });
  }

  it("takes a rename as one change", () => {
    const see = settledOn({ a: "text" });
    assert.deepEqual(see({ b: "text" }, 4), { a: "text" });
    assert.deepEqual(see({ b: "text" }), { b: "text" });
  });

  it("keeps the files of a folder that is away, and gives them time to follow it back", () => {
    const see = settledOn({ "dir/a": "old", "dir2/a": "other" });
    assert.deepEqual(see({ dir: UNREADABLE }, 40), { "dir/a": "old", dir: UNREADABLE });
    assert.equal(see({}, 4)["dir/a"], "old");
    assert.deepEqual(see({ "dir/a": "new" }, 2), { "dir/a": "new" });
  });

  it("does not let a file that keeps changing hold up the others, and reports it", () => {
    const see = settledOn({ a: "old", busy: "0" });
    let writes = 0;
    const seeBusy = (polls) =>
      Array.from({ length: polls }, () => see({ a: "new", busy: `${++writes}` })).at(-1);
    assert.deepEqual(seeBusy(6), { a: "new", busy: "0" });
    assert.match(seeBusy(15).busy.message, /keeps changing/);
    assert.deepEqual(see({ a: "new", busy: "done" }, 2), { a: "new", busy: "done" });
  });
});
