import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { Fault } from "../base/fault.ts";
import type { Git } from "./git.ts";

export interface ChangedFile {
  /** The new path, which is also where comments on a renamed file's old lines go. */
  path: string;
  oldPath: string;
  status: "added" | "deleted" | "modified" | "renamed";
  oldBlob: string;
  newBlob: string;
  oldMode: string;
  newMode: string;
}

export interface DiffLine {
  sign: "+" | "-" | " ";
  /** In the old file for a deleted line, and in the new one otherwise. */
  number: number;
  text: string;
}

export interface FileDiff extends ChangedFile {
  hunks: DiffLine[][];
  binary: boolean;
}

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

// A pull request's `.gitmodules` could otherwise have a submodule's change left out.
const DIFF = ["diff", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];

export async function changedFiles(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const limit = { bytes: 64e6, fault: new Fault("too-large", "The change has too many files to list") };
  const fields = (await git.text([...DIFF, "--raw", "-z", "--no-abbrev", from, to], { limit })).split("\0");
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length - 1; ) {
    const [oldMode = "", newMode = "", oldBlob = "", newBlob = "", code = ""] = (fields[index++] ?? "")
      .slice(1)
      .split(" ");
    const status = STATUSES[code.charAt(0)] ?? "modified";
    const oldPath = fields[index++] ?? "";
    const path = status === "renamed" ? (fields[index++] ?? "") : oldPath;
    files.push({ path, oldPath, status, oldBlob, newBlob, oldMode, newMode });
  }
  return files;
}

/** Git compares every path that it is given with every file, and a command line has a length limit. */
const FILES_PER_CALL = 200;

interface DiffOptions {
  /** Shows a file line by line although it holds a NUL byte. */
  asText?: boolean;
  limit: { bytes: number; fault: Fault };
}

export async function diffFiles(
  git: Git,
  [from, to]: [string, string],
  files: ChangedFile[],
  { asText, limit }: DiffOptions,
): Promise<FileDiff[]> {
  const diffs: FileDiff[] = [];
  let { bytes } = limit;
  for (let start = 0; start < files.length; start += FILES_PER_CALL) {
    const batch = files.slice(start, start + FILES_PER_CALL);
    const paths = new Set(batch.flatMap((file) => [file.oldPath, file.path]));
    const args = [...DIFF, ...(asText ? ["--text"] : []), from, to, "--", ...paths];
    const patch = await git.text(args, { limit: { ...limit, bytes } });
    bytes -= Buffer.byteLength(patch);
    diffs.push(...withHunks(batch, patch));
  }
  return diffs;
}

function withHunks(files: ChangedFile[], patch: string): FileDiff[] {
  // A file that becomes a symlink appears twice.
  const patches = Map.groupBy(parsePatch(patch), pathOf);
  return files.map((file) => {
    const own = patches.get(file.path);
    return {
      ...file,
      hunks: own?.flatMap(({ hunks }) => hunks.map(numberLines)) ?? [],
      // A name that is not UTF-8, or ends in a space, does not survive the trip. Its file is unreadable, not unchanged.
      binary: own?.some(({ isBinary }) => isBinary) ?? true,
    };
  });
}

const pathOf = ({ oldFileName, newFileName }: StructuredPatch) =>
  (newFileName === "/dev/null" ? oldFileName : newFileName)?.slice("b/".length);

function numberLines({ oldStart, newStart, lines }: StructuredPatchHunk): DiffLine[] {
  let [oldNumber, newNumber] = [oldStart, newStart];
  return lines.flatMap((line): DiffLine[] => {
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("\\")) return [];
    if (line.startsWith("-")) return [{ sign: "-", number: oldNumber++, text }];
    if (line.startsWith("+")) return [{ sign: "+", number: newNumber++, text }];
    oldNumber++;
    return [{ sign: " ", number: newNumber++, text }];
  });
}
