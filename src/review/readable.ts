import { Fault } from "../base/fault.ts";
import { type ChangedFile, diffFiles, type FileDiff } from "../git/diff.ts";
import type { Git } from "../git/git.ts";
import { lookUp, readBlobs } from "../git/objects.ts";
import { CHANGE_LIMITS, FILE_LIMITS, megabytes } from "./limits.ts";

export interface Unread {
  path: string;
  why: string;
}

export const diffBytes = (file: FileDiff) => file.hunks.flat().reduce((sum, { text }) => sum + text.length + 8, 0);

/** A source file with a stray NUL byte is still text. A program or an archive is mostly something else. */
const isMostlyText = (content: string) =>
  content.replace(/[^\p{Cc}\uFFFD]|[\t\r\n]/gu, "").length <= 4 + content.length / 50;

/** Diffs the files that a model can read, and names the others. */
export async function readableDiffs(git: Git, range: [string, string], files: ChangedFile[]) {
  if (files.length > CHANGE_LIMITS.files) {
    throw new Fault(
      "too-large",
      `The change has ${files.length} files to review, and the limit is ${CHANGE_LIMITS.files}`,
    );
  }
  const limit = {
    bytes: CHANGE_LIMITS.diffBytes,
    fault: new Fault("too-large", `The diff is larger than the limit of ${megabytes(CHANGE_LIMITS.diffBytes)}`),
  };
  const unread: Unread[] = [];
  const setAside = ({ path }: ChangedFile, why: string) => unread.push({ path, why });

  const blobs = await lookUp(
    git,
    files.flatMap(({ oldBlob, newBlob }) => [oldBlob, newBlob]),
  );
  const { small = [], large = [] } = Object.groupBy(files, (_, index) =>
    blobs.slice(2 * index, 2 * index + 2).some((blob) => blob && blob.size > FILE_LIMITS.bytes) ? "large" : "small",
  );
  const gone: FileDiff[] = [];
  for (const file of large) {
    if (file.status === "deleted") gone.push({ ...file, hunks: [], binary: false });
    else setAside(file, `larger than ${megabytes(FILE_LIMITS.bytes)}`);
  }

  const diffs = await diffFiles(git, range, small, { limit });
  const disguised: FileDiff[] = [];
  for (const file of diffs.filter(({ binary, status }) => binary && status !== "deleted")) {
    const [content = ""] = await readBlobs(git, [file.newBlob]);
    if (isMostlyText(content)) disguised.push(file);
    else setAside(file, "binary");
  }
  const unmasked = await diffFiles(git, range, disguised, { limit, asText: true });
  for (const file of unmasked.filter(({ binary }) => binary))
    setAside(file, "its name is not UTF-8, or ends in a space");

  const readable = [...diffs, ...unmasked, ...gone].flatMap((file) => {
    if (file.binary && file.status !== "deleted") return [];
    if (diffBytes(file) <= FILE_LIMITS.diffBytes) return [file];
    // That a large file is gone is all there is to know about it.
    if (file.status === "deleted") return [{ ...file, hunks: [] }];
    setAside(file, `its diff is larger than ${megabytes(FILE_LIMITS.diffBytes)}`);
    return [];
  });
  return { readable, unread };
}
