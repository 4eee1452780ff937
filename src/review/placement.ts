import { oneLine } from "../base/text.ts";
import type { DiffLine, FileDiff } from "../git/diff.ts";
import type { ReportedFinding } from "./answers.ts";

export interface Place {
  side: "new" | "old";
  line: number;
  code: string;
  inDiff: boolean;
}

/** A part of a line identifies it only from this length on. */
const MIN_FRAGMENT = 8;
/** A part of a line, or a line on the other side, counts only this near. */
const NEAR = 15;

export const linesOf = (content: string | undefined) => content?.split(/\r?\n/) ?? [];

const placeOf = ({ sign, number, text }: DiffLine): Place => ({
  side: sign === "-" ? "old" : "new",
  line: number,
  code: text,
  inDiff: true,
});

/**
 * Finds the line that a finding means. Models miscount lines but quote well, so the quote decides and the number
 * breaks ties. `content` is the file at the head, to tell a line outside the diff from one that does not exist.
 */
export function place(
  finding: Pick<ReportedFinding, "line" | "quote" | "deleted">,
  diff: FileDiff | undefined,
  content: string | undefined,
): Place | undefined {
  const inDiff = diff?.hunks.flat().map(placeOf) ?? [];
  const shown = new Set(inDiff.flatMap(({ side, line }) => (side === "new" ? line : [])));
  const outside = linesOf(content).flatMap((code, index): Place[] =>
    shown.has(index + 1) ? [] : [{ side: "new", line: index + 1, code, inDiff: false }],
  );
  const side = finding.deleted ? "old" : "new";
  const distance = (spot: Place) => Math.abs(spot.line - finding.line);
  // Lines in the diff are the only ones whose numbers the model was shown, so only an exact number beats them.
  const cost = (spot: Place) =>
    distance(spot) + (spot.side === side ? 0 : NEAR) + (spot.inDiff || distance(spot) === 0 ? 0 : NEAR);
  const best = (fits: (code: string, spot: Place) => boolean) =>
    [...inDiff, ...outside].filter((spot) => fits(oneLine(spot.code), spot)).sort((a, b) => cost(a) - cost(b))[0];

  const quoted = oneLine(finding.quote.trim().split("\n")[0] ?? "");
  const withoutGutter = quoted.replace(/^[+-]? ?(\d+ \| ?)?/, "");
  const holds = (code: string, spot: Place) =>
    withoutGutter.length >= MIN_FRAGMENT && code.includes(withoutGutter) && distance(spot) <= NEAR;
  return (
    best((code, spot) => quoted !== "" && code === quoted && distance(spot) <= NEAR) ??
    best(holds) ??
    best((code) => withoutGutter !== "" && (code === quoted || code === withoutGutter)) ??
    inDiff.find((spot) => spot.side === side && spot.line === finding.line)
  );
}
