import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../src/base/time.ts";
import { Mirrors } from "../../src/git/mirrors.ts";
import { Remote } from "../../src/git/remote.ts";
import { Gate } from "../harness/gate.ts";
import { scratchDir } from "../harness/processes.ts";
import { newMirror, Workspace } from "./git-fixtures.ts";

const transport = { token: "made-up-token", proxyEnv: {}, timeout: 20_000, signal: new AbortController().signal };

function setUp() {
  const origin = Workspace.create({ a: "first" });
  const root = scratchDir("mirrors");
  const read = (mirrors, commit = origin.git("rev-parse", "HEAD")) =>
    mirrors.use({ id: 7, objectFormat: "sha1", cloneUrl: origin.dir }, async (mirror, remote) => {
      await mirror.fetch(remote, [{ commit, keepAs: "refs/pulls/1/head" }]);
      return mirror.checkouts.lend(commit, (dir) => Bun.file(join(dir, "a")).text());
    });
  return { origin, root, read, mirrors: new Mirrors(root, transport) };
}

test("the commit that was asked for is read, although its ref has moved on", async () => {
  const { origin, read, mirrors } = setUp();
  const first = origin.git("rev-parse", "HEAD");
  origin.commit({ a: "second" });

  expect([await read(mirrors, first), await read(mirrors)]).toEqual(["first", "second"]);
});

test("a commit that the mirror has is not asked of the forge again", async () => {
  const { origin, read, mirrors } = setUp();
  const commit = origin.git("rev-parse", "HEAD");
  await read(mirrors);
  rmSync(origin.dir, { recursive: true });

  expect(await read(mirrors, commit)).toBe("first");
});

test("the locks and worktrees of a killed process do not stop the next one", async () => {
  const { origin, root, read, mirrors } = setUp();
  await read(mirrors);
  await Bun.write(join(root, "7/git/refs/pulls/1/head.lock"), "");
  origin.commit({ a: "second" });

  expect(await read(new Mirrors(root, transport))).toBe("second");
});

test("a damaged mirror is fetched again at the next try", async () => {
  const { root, read, mirrors } = setUp();
  await read(mirrors);
  rmSync(join(root, "7/git/HEAD"));

  await expect(read(mirrors)).rejects.toMatchObject({ kind: "git" });
  expect(await read(mirrors)).toBe("first");
});

test("a mirror is kept while it is in use, and removed after a month without", async () => {
  const { root, read, mirrors } = setUp();
  await read(mirrors);

  await mirrors.tidy(Date.now() + 2 * DAY);
  expect(existsSync(join(root, "7"))).toBe(true);
  await mirrors.tidy(Date.now() + 31 * DAY);
  expect(existsSync(join(root, "7"))).toBe(false);
});

test("a fetch sends the token as a header, and stopping it closes its connection", async () => {
  const gate = new Gate<string | null>();
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request) => gate.hold(request.headers.get("authorization"), request.signal).then(() => new Response()),
  });
  const shutdown = new AbortController();
  const remote = new Remote(`${server.url}acme/shop.git`, { ...transport, signal: shutdown.signal });
  const fetching = remote.fetch((await newMirror()).git.dir, ["main"]).catch((error) => error);

  expect(await gate.reached).toBe(`Basic ${btoa("reviewer:made-up-token")}`);
  shutdown.abort();
  await gate.disconnected;
  expect(await fetching).toMatchObject({ kind: "git" });
});
