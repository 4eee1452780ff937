import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseConfig, splitFrontMatter } from "../../src/review/config.ts";
import { exclusionTest } from "../../src/review/exclusions.ts";

const CLEAN = '---\nignore:\n  - "*.snap"\nmax-nits: 3\nskip-authors: [renovate]\nfix: ask\n---\nUse cents.\n';
const DEFAULTS = parseConfig(undefined);

test.each([
  ["as it is", CLEAN],
  ["with CRLF and a BOM", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with blank lines and trailing spaces", `\n\n${CLEAN.replaceAll("\n", " \n\n")}`],
  ["in other letter case", CLEAN.replace("max-nits", "Max-Nits").replace("ask", "ASK").replace("reno", "Reno")],
  [
    "with single items",
    '---\nignore: "*.snap" # not: *these\nmax-nits: 3\nskip-authors: "@renovate"\nfix: ask\n---\nUse cents.',
  ],
])("front matter reads the same %s", (_, file) => {
  const values = { ignore: ["*.snap"], "max-nits": 3, "skip-authors": ["renovate"], fix: "ask" };

  expect(parseConfig(file)).toEqual({ ...DEFAULTS, ...values });
  expect(splitFrontMatter(file).prose).toBe("Use cents.");
});

test.each(["", "Only prose.\n\n---\nmax-nits: 1\n---", "---\n---\n", "---\n# none\nignore:\n---"])(
  "%p gives the defaults without complaint",
  (file) => expect(parseConfig(file)).toEqual(DEFAULTS),
);

test.each([
  ["max_nits: 3", 'line 3: "max_nits" is not a key'],
  ["max-nits: many", 'line 3: "max-nits" must be a whole number'],
  ["Fix: auto", 'line 3: "fix" is given twice'],
  ["ignore:\n  - *.lock", 'line 4: put quotes around "*.lock"'],
  ["ignore:\n  - !vendor/", 'line 4: put quotes around "!vendor/"'],
  ['ignore: ["a", *.lock]', 'line 3: put quotes around "*.lock"'],
  ['ignore: ["a", !vendor/]', 'line 3: put quotes around "!vendor/"'],
  ["escalate-to: [ada, @grace]", 'line 3: put quotes around "@grace"'],
  ["ignore:\n\t- docs/", "line 4: "],
  ["related: [../secrets]", 'line 3: "related" must be a list of owner/name'],
])("the mistake %p is named with its line, and the defaults apply", (lines, message) => {
  const config = parseConfig(`---\nfix: ask\n${lines}\n---\n`);

  expect(config).toEqual({ ...DEFAULTS, mistakes: [expect.stringContaining(message)] });
});

test("front matter that is never closed says so", () => {
  expect(parseConfig("---\nmax-nits: 1\n").mistakes).toEqual([expect.stringContaining("never closed")]);
});

test("no front matter stops a review", async () => {
  const pieces = [
    "ignore",
    "fix",
    "status",
    ": ",
    "\n",
    "  ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    ", ",
    '"a"',
    "*a",
    "&a ",
    "? ",
    "!",
    "1",
    "<<",
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { size: "medium", maxLength: 14 }), (parts) => {
    for (const mistake of parseConfig(`---\n${parts.join("")}\n---`).mistakes)
      expect(mistake).toMatch(/^line [1-9]\d*: /);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("lockfiles, vendored and generated code and media are left out by path, and look-alikes are not", () => {
  const out = ["web/yarn.lock", "a/vendor/b.go", "dist/app.js", "api.pb.go", "logo.PNG"];
  const kept = ["src/vendor.js", "src/dist/a.js", "Vendor/a.php", "lock.js", "png", "...", "package.json"];

  expect([...out, ...kept].filter(exclusionTest([]))).toEqual(out);
});

test("a repository adds to the exclusions, and brings back what is its own", () => {
  const isExcluded = exclusionTest(["*.snap", "!vendor/ours/", "!go.sum", "vendor/ours/gen.go"]);
  const paths = ["a.snap", "vendor/ours/a.go", "vendor/ours/gen.go", "vendor/theirs/a.go", "go.sum"];

  expect(paths.filter(isExcluded)).toEqual(["a.snap", "vendor/ours/gen.go", "vendor/theirs/a.go"]);
});
