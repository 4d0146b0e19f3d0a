import assert from "node:assert/strict";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { LIMITS } from "../../src/model/limits.js";
import { FileError } from "../../src/files/file-error.js";
import { follow } from "../../src/files/follow.js";
import { eventually } from "../support/eventually.js";

describe("follow", () => {
  let root, following, snapshots, parsed;

  beforeEach(() => {
    root = fs.mkdtempSync(join(tmpdir(), "quorate-follow-"));
    snapshots = [];
    parsed = [];
  });

  afterEach(async () => {
    await following?.stop();
    fs.rmSync(root, { recursive: true, force: true });
  });

  const at = (name) => join(root, name);
  const filesOf = ({ contents }) =>
    Object.fromEntries([...contents].map(([file, text]) => [relative(root, file), text]));
  const shows = (files) => eventually(() => assert.deepEqual(filesOf(snapshots.at(-1)), files));

  function write(name, text) {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text);
  }

  async function start(path = root) {
    following = await follow({
      path,
      wants: (name) => name.endsWith(".txt"),
      parse(bytes, file) {
        const text = Buffer.from(bytes).toString();
        parsed.push(text);
        if (text === "bad") throw new FileError({ file, line: 1 }, "is bad");
        return text;
      },
      onSnapshot: (snapshot) => void snapshots.push(snapshot),
    });
  }

  it("reads the wanted files of a tree, but not hidden ones", async () => {
    for (const name of ["a.txt", "deep/er/b.txt", "a.txt~", ".a.txt", ".git/c.txt"]) write(name, name);
    await start();
    assert.deepEqual(snapshots.map(filesOf), [{ "a.txt": "a.txt", "deep/er/b.txt": "deep/er/b.txt" }]);
  });

  it("reads a file that is named outright, whatever its name", async () => {
    write(".settings", "one");
    await start(at(".settings"));
    assert.deepEqual(snapshots.map(filesOf), [{ ".settings": "one" }]);
  });

  it("reads each file once where symlinks loop", async () => {
    write("dir/a.txt", "one");
    fs.symlinkSync("..", at("dir/up"));
    fs.symlinkSync("self", at("self"));
    await start();
    assert.deepEqual(snapshots.map(filesOf), [{ "dir/a.txt": "one" }]);
  });

  it("rejects at start for a missing path, a bad file or one that is too large", async () => {
    await assert.rejects(start(at("none")), {
      name: "FileError",
      message: /none: cannot be read: no such file/,
    });
    write("a.txt", "bad");
    await assert.rejects(start(), { name: "FileError", file: at("a.txt"), line: 1 });
    fs.truncateSync(at("a.txt"), LIMITS.manifestBytes + 1);
    await assert.rejects(start(), { name: "FileError", message: /over the limit/ });
  });

  it("follows files that come, change and go, and parses each version once", async () => {
    write("kept.txt", "kept");
    write("changed.txt", "one");
    write("gone.txt", "gone");
    await start();
    write("changed.txt", "two");
    write("sub/new.txt", "new");
    fs.rmSync(at("gone.txt"));
    await shows({ "kept.txt": "kept", "changed.txt": "two", "sub/new.txt": "new" });
    assert.deepEqual(parsed.sort(), ["gone", "kept", "new", "one", "two"]);
  });

  it("follows a save by rename that keeps the size and the time", async () => {
    write("a.txt", "one");
    write("a.tmp", "two");
    for (const name of ["a.txt", "a.tmp"]) fs.utimesSync(at(name), 1, 1);
    await start();
    fs.renameSync(at("a.tmp"), at("a.txt"));
    await shows({ "a.txt": "two" });
  });

  it("follows a ConfigMap's swap of ..data", async () => {
    write("..v1/a.txt", "one");
    fs.symlinkSync("..v1", at("..data"));
    fs.symlinkSync("..data/a.txt", at("a.txt"));
    await start();
    write("..v2/a.txt", "two");
    fs.symlinkSync("..v2", at("..data_tmp"));
    fs.renameSync(at("..data_tmp"), at("..data"));
    fs.rmSync(at("..v1"), { recursive: true });
    await shows({ "a.txt": "two" });
  });

  it("starts though a file is removed between being listed and being read", async () => {
    for (const name of ["a.txt", "b.txt"]) write(name, name);
    const parse = () => fs.rmSync(at("b.txt"), { force: true }) ?? "read";
    following = await follow({ path: root, parse, onSnapshot: (snapshot) => void snapshots.push(snapshot) });
    assert.deepEqual(filesOf(snapshots[0]), { "a.txt": "read" });
  });

  it("keeps a bad file's last good content until it is fixed", async () => {
    write("a.txt", "one");
    await start(at("a.txt"));
    write("a.txt", "bad");
    await eventually(() => assert.equal(snapshots.at(-1).errors[0]?.message, `${at("a.txt")}:1: is bad`));
    assert.deepEqual(filesOf(snapshots.at(-1)), { "a.txt": "one" });
    assert.equal(snapshots.at(-1).lost, undefined);

    write("a.txt", "two");
    await shows({ "a.txt": "two" });
    assert.deepEqual(snapshots.at(-1).errors, []);
  });

  it("never shows a deleted folder as empty, and follows the one that takes its place", async () => {
    write("a.txt", "one");
    await start();
    fs.rmSync(root, { recursive: true });
    await eventually(() => assert.equal(snapshots.at(-1).lost?.file, root));
    write("a.txt", "two");
    await shows({ "a.txt": "two" });
    await eventually(() => assert.equal(snapshots.at(-1).lost, undefined));
    assert.ok(snapshots.every(({ contents }) => contents.size === 1));
  });
});
