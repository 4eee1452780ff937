import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { redactor } from "../../src/base/secrets.ts";
import { bodyOf } from "../../src/bot/draft.ts";
import { codeBlock, folded } from "../../src/bot/say/markdown.ts";
import { markerOf, renderMarker, withoutMarker } from "../../src/bot/state/markers.ts";

const MYSQL_LIMIT = 65_535;
const marker = { kind: "finding", id: "a" };
const filler = (count) => `${"é".repeat(49)}\n`.repeat(count);

const posted = (draft) => bodyOf({ marker, ...draft }, redactor(["hunter2"]));

test("a post ends in its footer and its marker, and holds no secret", () => {
  expect(posted({ text: "It is hunter2.", footer: "By hunter2" })).toBe(
    `It is [secret].\n\nBy [secret]\n\n${renderMarker(marker)}`,
  );
});

test.each([
  ["prose", filler(1000), "é"],
  ["a code block", codeBlock(`\`\`\`\n</details>\n${filler(1000)}`, "diff"), "é\n````"],
  ["a code block with a long fence", codeBlock(`${"`".repeat(3000)}\n${filler(1000)}`), `é\n${"`".repeat(3001)}`],
  ["a fold", folded("More", filler(1000)), "é\n\n</details>"],
  ["a code block in a fold", folded("More", codeBlock(filler(1000))), "é\n```\n\n</details>"],
  ["what follows a fold", `${folded("More", codeBlock("x"))}\n\n${filler(1000)}`, "é"],
])("a post that is cut inside %s fits the forge, and closes what was open", (_, text, ending) => {
  const body = posted({ text, footer: "The footer" });
  expect(Buffer.byteLength(body)).toBeWithin(MYSQL_LIMIT - 1000, MYSQL_LIMIT);
  expect(withoutMarker(body)).toEndWith(`${ending}\n\n*The rest is too long for the forge.*\n\nThe footer`);
  expect(markerOf(body)).toEqual(marker);
});

test("a post whose marker alone is too long is a failure that says so", () => {
  const draft = { text: "A review", marker: { ...marker, id: "@".repeat(11_000) } };
  expect(() => posted(draft)).toThrow("larger than the forge can hold");
});

test("a marker carries any text unchanged, and no text ends it early or mentions anyone", async () => {
  const pieces = ["-", "--", "-->", "<!--", "@bob", "#1", "\n", "\u2028", '"', "\\", "}", renderMarker(marker)];
  const texts = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(""));
  const survives = fc.property(texts, texts, (text, id) => {
    const rendered = renderMarker({ ...marker, id });
    expect(markerOf(`${text}\n\n${rendered}`)).toEqual({ ...marker, id });
    expect(rendered.slice("<!--".length, -"-->".length)).not.toMatch(/--|[<>@#\n]/);
  });
  await fc.assert(survives, { seed: 1 });
});

test.each([
  `${renderMarker(marker)} and more`,
  '<!-- reviewer:v1 {"kind":"finding"} -->',
  "<!-- reviewer:v1 {broken} -->",
  '<!-- reviewer:v2 {"kind":"finding","id":"a"} -->',
])("%s is no marker", (body) => {
  expect(markerOf(body)).toBeUndefined();
});
