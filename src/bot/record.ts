import { type PullRef, pullName } from "../base/refs.ts";
import type { Bot, Pass } from "./bot.ts";
import { currentVerdict } from "./state/situation.ts";

export function recordDecision(
  { store, log }: Bot,
  pull: PullRef & { head?: string },
  decision: string,
  to = log.child({ pull: pullName(pull) }),
): void {
  if (store.history.noteDecision(pull, pull.head ?? "", decision)) to.info({ head: pull.head, decision }, "Decided");
}

/** Copies into the history what the forge shows, for the status page. */
export function recordSituation({ bot: { store }, now }: Pass): void {
  const { pull, ledger } = now;
  const { history } = store;
  const state = (pull.open && "open") || (pull.merged && "merged") || "closed";
  const verdict = currentVerdict(now)?.marker.verdict ?? null;
  store.db.transaction(() => {
    history.notePull(pull, { title: pull.title, url: pull.url, head: pull.head, state, verdict });
    for (const [index, { marker, createdAt }] of ledger.rounds.entries()) {
      history.noteReview(pull, { round: index + 1, head: marker.head, verdict: marker.verdict, at: createdAt });
    }
    history.noteFindings(
      pull,
      ledger.findings.map((finding) => ({ ...finding, fate: finding.status })),
    );
  });
}
