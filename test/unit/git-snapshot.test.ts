import { expect, test } from "bun:test";
import { chmodSync, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { borrowObjects, snapshot } from "../../src/git/snapshot.ts";
import { WorkingCopy } from "../../src/git/working-copy.ts";
import { readChange } from "../../src/review/change.ts";
import { scratchDir } from "../harness/processes.ts";
import { changedLines, Workspace } from "./git-fixtures.ts";

async function workIn(dir, { home = scratchDir("home"), base = undefined } = {}) {
  const copy = await WorkingCopy.around(dir, { PATH: process.env.PATH, HOME: home });
  const mirror = await borrowObjects(copy, scratchDir("mirror"));
  const head = await snapshot(copy, mirror, scratchDir("snapshot"));
  return (await readChange(mirror.git, { head, baseTip: (await copy.base(base)).commit, ignore: [] })).whole;
}

test.each([
  ["SHA-1", []],
  ["SHA-256", ["--object-format=sha256"]],
])("committed, staged, edited, deleted and new files are all seen from a subfolder, with %s", async (_, options) => {
  const repo = Workspace.create({ "src/edited": "was\n", gone: "gone\n" }, ...options);
  repo.git("switch", "--create", "work");
  repo.commit({ committed: "committed\n" });
  repo.write({ staged: "staged\n", intended: "intended\n" });
  repo.git("add", "staged");
  repo.git("add", "--intent-to-add", "intended");
  repo.write({ "src/edited": "now\n", gone: null, "new\nfile é": "new\n" });

  const lines = changedLines(await workIn(join(repo.dir, "src")));
  expect(lines).toEqual(["+committed", "-gone", "+intended", "+new", "-was", "+now", "+staged"]);
});

test("what the repository or its user ignores stays out, unless it is tracked", async () => {
  const repo = Workspace.create({ "tracked.log": "a\n" });
  repo.commit({ ".gitignore": "*.log\n" });
  const home = new Workspace();
  home.write({ ".gitconfig": "[core]\nexcludesFile = ~/ignored\n", ignored: ".env\n" });
  repo.write({ ".git/info/exclude": "notes\n", notes: "x", ".env": "x", "new.log": "x", "tracked.log": "b\n" });

  expect((await workIn(repo.dir, { home: home.dir })).paths).toEqual(["tracked.log"]);
});

test("a linked worktree is read with its own index and head", async () => {
  const repo = Workspace.create({ a: "a\n" });
  const linked = new Workspace();
  repo.git("worktree", "add", "-b", "work", linked.dir);
  repo.write({ elsewhere: "elsewhere\n" });
  linked.commit({ b: "b\n" });
  linked.write({ c: "c\n" });

  expect((await workIn(linked.dir)).paths).toEqual(["b", "c"]);
});

test.each([
  ["a sparse checkout", ["sparse-checkout", "set", "--sparse-index", "src"]],
  ["a split index", ["update-index", "--split-index"]],
])("%s deletes nothing", async (_, command) => {
  const repo = Workspace.create({ "src/a": "a\n", "docs/b": "b\n" });
  repo.git(...command);
  repo.write({ "src/a": "edited\n" });

  expect((await workIn(repo.dir)).paths).toEqual(["src/a"]);
});

test("line endings that git converts are no change", async () => {
  const repo = Workspace.create({ a: "one\ntwo\n" });
  repo.git("config", "core.autocrlf", "true");
  repo.write({ a: "one\r\n2\r\n" });

  expect(changedLines(await workIn(repo.dir))).toEqual(["-two", "+2"]);
});

test("a merge in progress brings none of the base's code in as the author's", async () => {
  const repo = Workspace.create({ a: "a\n" });
  repo.git("branch", "work");
  repo.commit({ a: "theirs\n", fromBase: "base\n" });
  repo.git("switch", "work");
  repo.commit({ a: "ours\n" });
  repo.attempt("merge", "main");
  repo.write({ a: "resolved\n" });

  expect(changedLines(await workIn(repo.dir))).toEqual(["-theirs", "+resolved"]);
});

test("a folder that became a symlink, a file that became a folder and an odd name are taken as they are", async () => {
  const repo = Workspace.create({ "lib/a": "a\n", conf: "conf\n" });
  repo.write({ lib: null, conf: null });
  repo.write({ "conf/b": "b\n" });
  symlinkSync("conf", join(repo.dir, "lib"));
  writeFileSync(Buffer.from(`${repo.dir}/caf\xe9`, "latin1"), "x");

  expect((await workIn(repo.dir)).paths).toEqual(["caf\uFFFD", "conf", "conf/b", "lib", "lib/a"]);
});

test("a shallow clone is compared with its origin's default branch", async () => {
  const origin = Workspace.create({ a: "a\n" });
  origin.commit({ b: "b\n" });
  origin.git("branch", "--move", "trunk");
  const clone = new Workspace();
  clone.git("clone", "--depth=1", `file://${origin.dir}`, ".");
  clone.commit({ c: "c\n" });

  expect((await workIn(clone.dir)).paths).toEqual(["c"]);
});

test("no hook, filter or monitor runs, of the repository or of one inside it", async () => {
  const tools = new Workspace();
  const [script, proof] = [join(tools.dir, "post-index-change"), join(tools.dir, "ran")];
  tools.write({ "post-index-change": `#!/bin/sh\ntouch ${proof}\ncat\n` });
  chmodSync(script, 0o755);
  const repo = Workspace.create({ ".gitattributes": "* filter=x diff=x\n", a: "a\n" });
  const inner = new Workspace(join(repo.dir, "inner"));
  repo.git("clone", ".", "inner");
  repo.commit({});
  repo.git("clone", ".", "untracked");
  for (const each of [repo, inner]) {
    each.write({ a: "b\n" });
    each.git("config", "core.hooksPath", tools.dir);
    for (const key of ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"]) {
      each.git("config", key, script);
    }
  }

  expect(changedLines(await workIn(repo.dir))).toEqual(["-a", "+b"]);
  expect(existsSync(proof)).toBe(false);
  repo.attempt("add", "a");
  expect(existsSync(proof)).toBe(true);
});
