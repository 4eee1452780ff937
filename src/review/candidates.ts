import { digest, oneLine, truncate } from "../base/text.ts";
import { readBlobs } from "../git/objects.ts";
import type { ReportedFinding } from "./answers.ts";
import { type Change, isIncremental } from "./change.ts";
import { repeats } from "./earlier.ts";
import type { Dossier } from "./find.ts";
import { type Dropped, fingerprint, isBlocker, type NewFinding } from "./findings.ts";
import { MAX_FINDINGS } from "./limits.ts";
import { type Place, place } from "./placement.ts";

const MAX_TITLE = 120;

export interface Sifted {
  kept: NewFinding[];
  dropped: Dropped[];
}

/** Keeps the findings for which `objection` has none. */
export function sift(
  findings: NewFinding[],
  objection: (finding: NewFinding, kept: NewFinding[]) => string | undefined,
) {
  const sifted: Sifted = { kept: [], dropped: [] };
  for (const finding of findings) {
    const why = objection(finding, sifted.kept);
    if (why) sifted.dropped.push({ finding, why });
    else sifted.kept.push(finding);
  }
  return sifted;
}

/** Turns what the finders reported into candidates: placed, new, and worth a verifier's time. */
export async function toCandidates(
  { change, earlier, maxNits }: Dossier,
  reported: ReportedFinding[],
): Promise<Sifted> {
  const paths = reported.map(({ path }) => resolvePath(change, path));
  const contents = await readBlobs(
    change.git,
    paths.map((path) => `${change.head}:${path}`),
  );
  const unplaced: Dropped[] = [];
  const placed = reported.flatMap((report, index): NewFinding[] => {
    const path = paths[index] ?? "";
    const spot = locate(change, report, path, contents[index]);
    const title = truncate(oneLine(report.title), MAX_TITLE);
    const { severity, body } = report;
    const line = spot?.line ?? report.line;
    const finding = { id: digest(change.head, path, line, title), path, line, severity, title };
    if (!spot) unplaced.push({ finding, why: "its quote is not in the file" });
    return spot
      ? [{ ...finding, side: spot.side, quote: fingerprint(spot.code), code: spot.code, body, inline: spot.inDiff }]
      : [];
  });

  const { kept, dropped } = sift(placed, (finding, kept) => {
    if (earlier.some((known) => repeats(finding, known))) return "already raised";
    if (kept.some(({ id }) => id === finding.id)) return "reported twice";
    if (isBlocker(finding)) return undefined;
    if (!finding.inline) return "a nit outside the diff";
    if (maxNits === 0) return "only blockers are posted";
    return isIncremental(change) && !isInScope(change, finding) ? "a nit on code that was reviewed before" : undefined;
  });
  return { kept, dropped: [...unplaced, ...dropped] };
}

/** Models also give a path as the tools showed it, or a renamed file's old one. */
function resolvePath({ whole }: Change, given: string): string {
  const path = given.replace(/^\.\//, "");
  const named = whole.files.find((file) => file.path === path) ?? whole.files.find((file) => file.oldPath === path);
  if (named || !path.startsWith("/")) return named?.path ?? path;
  return whole.paths.filter((known) => path.endsWith(`/${known}`)).sort((a, b) => b.length - a.length)[0] ?? path;
}

function locate(change: Change, report: ReportedFinding, path: string, content: string | undefined): Place | undefined {
  const [whole, scope] = [change.whole, change.scope].map(({ files }) => files.find((file) => file.path === path));
  // A line that one push added and the next deleted is in no diff that the forge shows.
  const sinceOnly = isIncremental(change) ? place(report, scope, undefined) : undefined;
  const spot = place(report, whole, content);
  if (sinceOnly?.side === "old" && sinceOnly.code !== spot?.code) return { ...sinceOnly, inDiff: false };
  return spot;
}

function isInScope({ scope }: Change, { path, quote }: NewFinding): boolean {
  const lines = scope.files.find((file) => file.path === path)?.hunks.flat();
  return lines?.some(({ text }) => fingerprint(text) === quote) ?? false;
}

/** Blockers first, and otherwise in the finders' order. The forge shows one thread a line, so a line gets one comment. */
export function rankAndCap(findings: NewFinding[], maxNits: number): Sifted {
  const ranked = findings.toSorted((a, b) => Number(isBlocker(b)) - Number(isBlocker(a)));
  const merged = [...Map.groupBy(ranked, ({ path, side, line }) => `${side} ${line} ${path}`).values()].flatMap(
    ([first, ...others]) =>
      first
        ? [{ ...first, body: [first.body, ...others.map(({ title, body }) => `Also: ${title}. ${body}`)].join("\n\n") }]
        : [],
  );
  return sift(merged, (finding, kept) => {
    const nits = kept.filter((other) => !isBlocker(other)).length;
    return kept.length >= MAX_FINDINGS || (!isBlocker(finding) && nits >= maxNits) ? "over the cap" : undefined;
  });
}
