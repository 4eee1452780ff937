import { z } from "zod";
import { Fault, tolerate } from "../../base/fault.ts";
import { bullets } from "../../base/text.ts";
import type { Forge } from "../../forge/forge.ts";
import { PullApi } from "../../forge/pull.ts";
import type { Pull } from "../../forge/schemas.ts";
import type { WorkingCopy } from "../../git/working-copy.ts";
import { parseTarget } from "../review/target.ts";

export const TARGET_FORMS = "a pull request's URL or owner/name#number (default: that of the current branch)";

const Lineage = z.object({ full_name: z.string(), parent: z.object({ full_name: z.string() }).nullish() });

/** The end of a remote's address, whether that is for HTTP or SSH. */
const REMOTE_REPO = /[:/]([\w-][\w.-]*\/[\w.-]+?)(?:\.git)?\/*$/;

function numbered(target: string) {
  try {
    const { repo, number } = parseTarget(target);
    if (number) return { repo, number };
  } catch {
    // Its advice is about `reviewer review`.
  }
  throw new Fault("input", `That names no pull request. Give ${TARGET_FORMS}`);
}

/** Only the configured forge is ever asked, whatever host a URL names. */
export async function pullNamed(forge: Forge, target: string): Promise<Pull> {
  const { repo, number } = numbered(target);
  const { url } = forge.api.connection;
  const pull = await new PullApi(forge.repo(repo), number).read().catch(tolerate("not-found"));
  if (!pull) {
    throw new Fault("input", `${url} has no ${repo}#${number} that FORGE_TOKEN can read. Check the name and the token`);
  }
  // FORGE_URL may be an internal address, while a pull request's own URL has the public one.
  const host = URL.parse(target.trim())?.host;
  if (host && ![url, pull.url].some((own) => URL.parse(own)?.host === host)) {
    throw new Fault("input", `That URL is on ${host}, but FORGE_URL is ${url}. Set the forge and its token to match`);
  }
  return pull;
}

/** The open pull request of the checked-out branch. Remotes give a repository's name, and are never contacted. */
export async function pullOfBranch(forge: Forge, copy: WorkingCopy, me: string): Promise<Pull> {
  const [branch, head, pulls] = await Promise.all([copy.branch(), copy.commit("HEAD"), openPulls(forge, copy, me)]);
  const [tracked] = await copy.config(new RegExp(`^branch\\.${RegExp.escape(branch)}\\.merge$`));
  const matches = [
    pulls.filter(({ headRef }) => headRef === branch),
    pulls.filter(({ headRef, repo }) => tracked?.value === `refs/heads/${headRef}` && headRef !== repo.defaultBranch),
    pulls.filter((pull) => pull.head === head && (branch === "HEAD" || pull.headRef.startsWith("refs/pull/"))),
  ].find((found) => found.length > 0);

  const own = matches?.filter(({ author }) => author === me);
  const [pull, another] = own?.length ? own : (matches ?? []);
  if (pull && !another) return pull;
  throw new Fault(
    "input",
    matches
      ? `${branch} has several open pull requests. Name one:\n${bullets(matches.map(({ url }) => url))}`
      : `${branch} has no open pull request on ${forge.api.connection.url}. Open one, or give its URL`,
  );
}

/** Those from a branch of a remote, and the user's own from a fork: anyone's fork can have a branch of that name. */
async function openPulls(forge: Forge, copy: WorkingCopy, me: string): Promise<Pull[]> {
  const addresses = await copy.config(/^remote\..+\.url$/);
  const remotes = new Set<string>();
  const parents = new Set<string>();
  for (const name of new Set(addresses.flatMap(({ value }) => value.match(REMOTE_REPO)?.[1] ?? []))) {
    const repo = await forge.api.get(forge.repo(name).path, Lineage).catch(tolerate("not-found"));
    if (repo) remotes.add(repo.full_name);
    if (repo?.parent) parents.add(repo.parent.full_name);
  }
  // A repository can have pull requests turned off.
  const lists = [...remotes.union(parents)].map((name) => forge.repo(name).openPulls().catch(tolerate("not-found")));
  return (await Promise.all(lists))
    .flatMap((pulls) => pulls ?? [])
    .filter(({ fromFork, author, repo }) => (fromFork ? author === me : remotes.has(repo.name)));
}
