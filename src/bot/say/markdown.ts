import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";
import { oneLine, truncate } from "../../base/text.ts";

/** The parser is slow on long runs of brackets, and no good comment is longer. */
const MAX_PROSE = 4000;

const ZERO_WIDTH = "\u200B";

const longestRun = (text: string) => (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

export function code(text: string): string {
  const content = text.replace(/\p{Cc}/gu, " ") || " ";
  const ticks = "`".repeat(longestRun(content) + 1);
  return content.includes("`") ? `${ticks} ${content} ${ticks}` : `${ticks}${content}${ticks}`;
}

export function codeBlock(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, longestRun(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}

export const folded = (summary: string, body: string) =>
  `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

export const link = (text: string, url: string | undefined) => (url ? `[${text}](<${url}>)` : text);

/** Breaks up what a forge acts on even in plain text: a mention, and a reference that could close an issue. */
export const disarm = (text: string) =>
  text.replace(/@(?=[\w.-])|[#!](?=\d)|\/(?=(?:issues|pulls)\/\d)/g, `$&${ZERO_WIDTH}`);

/** Leaves lists and emphasis, and nothing that could open code, HTML, maths, a table, a link or an image. */
function escapeProse(text: string): string {
  return disarm(text.replace(/[\\`$]|<(?!\s)|~(?=~~)/g, "\\$&").replace(/&(?=#?\w+;)/g, "&amp;"))
    .replace(/\](?=[(:])|\[(?=\[)/g, `$&${ZERO_WIDTH}`)
    .replace(/^[ \t>|:-]+$/gm, (line) => (line.includes("-") ? line + ZERO_WIDTH : line))
    .replace(/(?:\/\/|www\.)\S*$/, `$&${ZERO_WIDTH}`);
}

/**
 * Markdown from a model or a user, made safe to post. Code is written out again in delimiters of our own and all
 * around it is escaped, so that the forge's parser cannot disagree with ours on where code ends.
 */
export function prose(untrusted: string): string {
  const source = truncate(
    untrusted
      .replace(/\r\n?/g, "\n")
      .replace(/[^\P{Cc}\n\t]|\uFEFF/gu, "")
      .trim(),
    MAX_PROSE,
  );
  let safe = "";
  let offset = 0;
  visit(fromMarkdown(source), (node) => {
    if (node.type !== "code" && node.type !== "inlineCode") return;
    safe += escapeProse(source.slice(offset, node.position?.start.offset));
    if (node.type === "inlineCode") safe += code(node.value);
    else safe = `${safe.trimEnd()}\n\n${codeBlock(node.value, node.lang?.match(/^\w+/)?.[0])}\n`;
    offset = node.position?.end.offset ?? offset;
  });
  return (safe + escapeProse(source.slice(offset))).trim();
}

/** The same for a place that takes one line, such as a list item or a link's text. */
export const phrase = (untrusted: string, length = 500) =>
  prose(`${ZERO_WIDTH}${truncate(oneLine(untrusted), length)}`).slice(ZERO_WIDTH.length);
