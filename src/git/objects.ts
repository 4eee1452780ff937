import { Fault } from "../base/fault.ts";
import type { Git } from "./git.ts";

const MAX_LISTING_BYTES = 64e6;

/** The id and size of each named object, or nothing for a missing one. */
export async function lookUp(git: Git, names: string[]): Promise<({ id: string; size: number } | undefined)[]> {
  if (names.length === 0) return [];
  const lines = await git.line(["cat-file", "--batch-check"], { input: `${names.join("\n")}\n` });
  return lines.split("\n").map((line) => {
    const [, id, size] = line.match(/^([0-9a-f]+) \w+ (\d+)$/) ?? [];
    return id ? { id, size: Number(size) } : undefined;
  });
}

/** The text of each named blob, such as `<commit>:<path>`. Symlinks are followed as long as they stay in the tree. */
export async function readBlobs(git: Git, names: string[]): Promise<(string | undefined)[]> {
  if (names.length === 0) return [];
  // One name a line, and git dies on a relative path. A name that it cannot take reads as missing.
  const lines = names.map((name) => `${/[\0\r\n]|^[^:]*:\.\.?\//.test(name) ? "0:" : name}\n`);
  const output = await git.catFile(["--batch", "--follow-symlinks"], lines.join(""));
  let offset = 0;
  return names.map(() => {
    const end = output.indexOf("\n", offset);
    const [, type, size] = output.toString("utf8", offset, end).match(/^(?:[0-9a-f]+ )?(\w+) (\d+)$/) ?? [];
    offset = end + 1 + (size ? Number(size) + 1 : 0);
    return type === "blob" ? new TextDecoder().decode(output.subarray(end + 1, offset - 1)) : undefined;
  });
}

export async function listFiles(git: Git, commit: string): Promise<{ path: string; size: number }[]> {
  const limit = {
    bytes: MAX_LISTING_BYTES,
    fault: new Fault("too-large", "The repository has too many files to list"),
  };
  const listing = await git.text(["ls-tree", "-r", "-l", "-z", commit], { limit });
  return [...listing.matchAll(/ (\d+)\t([^\0]+)\0/g)].map(([, size, path = ""]) => ({ path, size: Number(size) }));
}
