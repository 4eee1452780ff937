import type { Git } from "../../src/git/git.ts";

const MODES = { file: "100644", link: "120000" };

type Entry = string | null | { link: string };

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** Makes a commit from texts, with no working copy. The same input gives the same commit. */
export function commitFiles(git: Git, files: Record<string, Entry>, parent?: string, message = "Change") {
  const entries = Object.entries(files).map(([name, entry]) => {
    const path = `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
    if (entry === null) return `D ${path}\n`;
    const [mode, text] = typeof entry === "string" ? [MODES.file, entry] : [MODES.link, entry.link];
    return `M ${mode} inline ${path}\n${data(text)}`;
  });
  const input = [
    "commit refs/latest\nmark :1\ncommitter Ada <ada@example.com> 1700000000 +0000\n",
    data(message),
    parent ? `from ${parent}\n` : "",
    ...entries,
    "\nget-mark :1\n",
  ].join("");
  return git.line(["fast-import", "--quiet", "--force"], { input });
}
