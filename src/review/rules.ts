import { posix } from "node:path";
import { truncate } from "../base/text.ts";
import type { Git } from "../git/git.ts";
import { listFiles, readBlobs } from "../git/objects.ts";
import { splitFrontMatter } from "./config.ts";

/** In another letter case only at the root: further down, `agents.md` is more likely a page of the docs. */
const RULE_FILE = /^(review|agents|claude)\.md$/i;
const NESTED_RULE_FILE = /\/(REVIEW|AGENTS|CLAUDE)\.md$/;

/** Most telling first. */
const DOCUMENTS = [
  /^readme(\.\w+)?$/i,
  /^((docs?|\.(forgejo|gitea|github))\/)?contributing(\.\w+)?$/i,
  /^\.(claude|agents)\/skills\/[^/]+\/SKILL\.md$/,
  /(^|\/)(adrs?|decisions|decision-records)\/[^/]+\.(md|rst|adoc)$/i,
];

const MAX_RULE_LENGTH = 40_000;
const MAX_DOCUMENTS = 80;
const MAX_DOCUMENT_BYTES = 250_000;

export interface TextFile {
  path: string;
  text: string;
}

export interface Guidance {
  /** Given to the model whole. */
  rules: TextFile[];
  /** Only pointed to. */
  documents: TextFile[];
}

/** A rules file governs the files in its folder and below. */
export function rulesFor<Rule extends { path: string }>(rules: Rule[], paths: string[]): Rule[] {
  const folders = new Set(["."]);
  for (const path of paths) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return rules.filter(({ path }) => folders.has(posix.dirname(path)));
}

/** Reads from the base's tip, so that a change cannot rewrite what it is held to. */
export async function readGuidance(git: Git, baseTip: string, changed: string[]): Promise<Guidance> {
  const tree = await listFiles(git, baseTip);
  const allRules = tree.filter(({ path }) => RULE_FILE.test(path) || NESTED_RULE_FILE.test(path));
  const rulePaths = rulesFor(allRules, changed)
    .map(({ path }) => path)
    .sort((a, b) => a.split("/").length - b.split("/").length);
  const documentPaths = DOCUMENTS.flatMap((pattern) =>
    tree.flatMap(({ path, size }) => (size <= MAX_DOCUMENT_BYTES && pattern.test(path) ? path : [])),
  ).slice(0, MAX_DOCUMENTS);

  const read = async (paths: string[]) =>
    (
      await readBlobs(
        git,
        paths.map((path) => `${baseTip}:${path}`),
      )
    ).flatMap((text, index) => (text ? [{ path: paths[index] ?? "", text }] : []));
  const [ruleFiles, documents] = await Promise.all([read(rulePaths), read(documentPaths)]);
  const rules = ruleFiles.map(({ path, text }) => ({
    path,
    text: truncate(splitFrontMatter(text).prose, MAX_RULE_LENGTH),
  }));
  // One file is often a symlink to its neighbour.
  const copies = Map.groupBy(rules, ({ path, text }) => `${posix.dirname(path)}\0${text}`);
  return { rules: [...copies.values()].flatMap(([first]) => (first?.text ? first : [])), documents };
}
