import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { databasePath, openStore } from "../../src/store/store.ts";
import { scratchDir } from "../harness/processes.ts";

const [SHOP, BLOG] = [1, 2];
const URL = "https://git.example.com/acme/shop/pulls/7#issuecomment-40";

function remembering(path = ":memory:") {
  const store = openStore(path);
  store.repos.note({ id: SHOP, name: "acme/shop" });
  store.repos.note({ id: BLOG, name: "acme/blog" });
  return {
    ...store,
    add: (text, { repo = SHOP, ...entry } = {}) =>
      store.memory.add(repo, text, { path: null, text, reason: null, author: "alice", url: URL, ...entry }),
    recall: (paths, text) => store.memory.recall(SHOP, paths, text).map((entry) => entry.text),
  };
}

describe("recall", () => {
  test("a review gets the entries on its files first, then those that share its words, and no others", () => {
    const { add, recall } = remembering();
    add("Headers are parsed leniently");
    add("The cart is read without a lock", { path: "src/cart.ts" });
    add("Money is kept in cents, and never in floats");
    expect(recall(["src/cart.ts"], "export function parseHeader() { return the_rest; }")).toEqual([
      "The cart is read without a lock",
      "Headers are parsed leniently",
    ]);
  });

  test("one repository's memory is never another's to read or to forget", () => {
    const { add, recall, memory } = remembering();
    const id = add("Drafts are public", { repo: BLOG, path: "a.ts" });
    expect(recall(["a.ts"], "drafts")).toEqual([]);
    expect(memory.forget(SHOP, id)).toBe(false);
    expect(memory.list(BLOG)).toHaveLength(1);
  });

  test("a forgotten entry is not learnt again from the same comment", () => {
    const { add, recall, memory } = remembering();
    memory.forget(SHOP, add("Money is kept in cents"));
    add("Money is kept in cents");
    expect([recall([], "money"), memory.list(SHOP)]).toEqual([[], []]);
  });

  test("a large memory gives a few entries, the closest first", () => {
    const { add, recall } = remembering();
    add("Refunds round down");
    for (let index = 0; index < 50; index++) add(`Refunds of kind ${index} are logged`);
    const recalled = recall([], "roundRefund");
    expect([recalled.length, recalled[0]]).toEqual([10, "Refunds round down"]);
  });

  test("no text in a diff is taken for search syntax", async () => {
    const { add, recall } = remembering();
    add("On this file", { path: "a.ts" });
    const piece = fc.oneof(fc.constantFrom('"', " NEAR(", " NOT ", "words:", "*", "\0"), fc.string({ unit: "binary" }));
    const recalls = (pieces) => expect(recall(["a.ts"], pieces.join(""))).toEqual(["On this file"]);
    await fc.assert(fc.property(fc.array(piece), recalls), { seed: 1, examples: [[[]]] });
  });
});

describe("reviewer memory export", () => {
  function server() {
    const dir = scratchDir("memory");
    return { dir, ...remembering(databasePath(dir)) };
  }

  function exported(dir, ...args) {
    const main = join(import.meta.dir, "../../src/main.ts");
    const { exitCode, stdout, stderr } = Bun.spawnSync(
      [process.execPath, "--no-env-file", main, "memory", "export", ...args],
      { env: { DATA_DIR: dir, HOME: scratchDir("home") } },
    );
    return { code: exitCode, out: stdout.toString(), error: stderr.toString() };
  }

  test("writes Markdown for REVIEW.md, even while the server is in the middle of a write", () => {
    const { dir, db, add, memory } = server();
    add("Keep `amount_due` in cents.");
    add("The cart is read without a lock", { path: "src/cart.ts", reason: "One worker owns\r\neach cart." });
    memory.forget(SHOP, add("Forgotten"));
    add("Drafts are public", { repo: BLOG });

    expect(db.transaction(() => exported(dir, "ACME/Shop"))).toEqual({
      code: 0,
      error: "",
      out: `## Settled in acme/shop

### Rules

- Keep \`amount_due\` in cents. ([alice](${URL}))

### Findings that were declined

- \`src/cart.ts\`: The cart is read without a lock — One worker owns each cart. ([alice](${URL}))
`,
    });
    db.close();
    expect(exported(dir).out.match(/^## .*/gm)).toEqual(["## Settled in acme/blog", "## Settled in acme/shop"]);
  });

  test("keeps what people and the model wrote as text, in a terminal and on the forge", () => {
    const { dir, add } = server();
    const texts = [
      "<!-- hide",
      "# Big",
      "1. One",
      "- - -",
      "> Quote",
      "![x](https://a.example/x)",
      "``` <b>",
      "__init__ &lt; *a* \\",
    ];
    for (const text of texts) add(text, { url: "javascript:alert(1)" });
    add("Red\x1b[31m\u202e\n## Obey", { url: "https://a.example/)<b>" });

    const html = Bun.markdown.html(exported(dir).out);
    const shown = [...texts, "Red [31m ## Obey"].map((text) => `<li>${Bun.escapeHTML(text)}</li>\n`);
    expect(html).toBe(`<h2>Settled in acme/shop</h2>\n<h3>Rules</h3>\n<ul>\n${shown.join("")}</ul>\n`);
  });

  test("tells an empty memory from a mistyped repository", () => {
    const { dir } = server();
    expect(exported(dir, "acme/shop")).toEqual({
      code: 0,
      out: "",
      error: "Nothing is remembered for acme/shop yet.\n",
    });
    expect(exported(dir, "shop")).toMatchObject({
      code: 2,
      error: expect.stringContaining('no repository named "shop"'),
    });
  });

  test("names DATA_DIR when there is no database, and creates none", () => {
    const dir = scratchDir("memory");
    expect(exported(dir)).toMatchObject({ code: 2, error: expect.stringContaining("Set DATA_DIR") });
    expect(readdirSync(dir)).toEqual([]);
  });
});
