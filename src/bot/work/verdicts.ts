import { digest, paragraphs, truncate } from "../../base/text.ts";
import { type Change, isIncremental } from "../../review/change.ts";
import { firstMatches } from "../../review/exclusions.ts";
import { Finding, isBlocker, verdictOf } from "../../review/findings.ts";
import type { ReviewResult } from "../../review/review.ts";
import type { Pass } from "../bot.ts";
import { touchesSensitive } from "../say/notices.ts";
import {
  changedVerdict,
  findingComment,
  forOlderHead,
  nothingElse,
  nothingToReview,
  type ReviewReport,
  reviewSummary,
  whatChanged,
} from "../say/reviews.ts";
import type { ReviewRequest } from "../state/inbox.ts";
import { type Ledger, openFindings } from "../state/ledger.ts";
import type { Escalation } from "../state/markers.ts";
import type { Situation } from "../state/situation.ts";

type Facts = Pick<ReviewReport, "whyWhole" | "refusedRepos" | "model" | "took">;

const idsOf = <Id>(items: { id: Id }[]) => items.map(({ id }) => id);

export async function postReview(pass: Pass, change: Change, found: ReviewResult, facts: Facts): Promise<void> {
  const { bot, now, voice, asked } = pass;
  const { ledger, config } = now;
  const { head } = change;
  // A fixed finding can come back with an old head, and must not take over its old fate.
  const findings = found.findings.map((finding) => ({ ...finding, id: digest(finding.id, ledger.rounds.length) }));
  const { fixed = [], stillOpen = [] } = Object.groupBy(openFindings(ledger), ({ id }) =>
    idsOf(found.fixed).includes(id) ? "fixed" : "stillOpen",
  );

  const unreadable = new Set(change.whole.unread.map(({ path }) => path));
  const missed = found.unread.filter(({ path }) => !unreadable.has(path));
  const partial = found.partial || missed.length > 0;
  const complete = !partial && unreadable.size === 0;
  const open = [...findings, ...stillOpen];
  const verdict = verdictOf(open, complete);

  const summary = reviewSummary({
    ...facts,
    verdict,
    result: { ...found, findings, unread: [...change.whole.unread, ...missed] },
    stillOpen,
    fixed,
    head,
    since: isIncremental(change) ? ledger.verdicts.at(-1)?.marker.head : undefined,
    mistakes: config.mistakes,
    bot: now.bot,
  });
  const conceded = unrecordedConcessions(ledger);
  const judged = found.needsPerson.map(({ reason, why }) => ({ reason, why: truncate(why, 300) }));
  const marker = {
    ...{ kind: "review" as const, ...placeOf(now, change), verdict, complete, partial },
    findings: findings.map((finding) => Finding.parse(finding)),
    open: idsOf(open),
    fixed: [...idsOf(fixed), ...conceded.fixed],
    withdrawn: conceded.withdrawn,
    requests: idsOf(asked.reviews),
    escalations: newEscalations(now, change, judged),
  };
  const comments = findings
    .filter(({ inline }) => inline)
    .map((finding) => ({
      ...finding,
      text: findingComment(finding),
      marker: { kind: "finding" as const, id: finding.id },
    }));

  const dropped = found.dropped.map(({ finding, why }) => ({ ...finding, head, fate: "dropped" as const, why }));
  bot.store.history.noteFindings(now.pull, dropped);
  const text = paragraphs(summary.text, whatChanged(changedFindings(ledger)));
  await voice.review(head, { ...summary, text, marker }, comments);
}

/** `requests` are those that were known when the change was found empty. A later one may want the whole reviewed. */
export async function postNothingNew({ now, voice }: Pass, change: Change, requests: ReviewRequest[]): Promise<void> {
  const { ledger, config } = now;
  const open = openFindings(ledger);
  const last = ledger.verdicts.at(-1)?.marker;
  const partial = last?.partial ?? false;
  const complete = !partial && change.whole.unread.length === 0;
  const verdict = ledger.rounds.length === 0 ? "skipped" : verdictOf(open, complete);
  const { head, scope } = change;
  // Resolving a thread brings no delivery, so this can be the first that the bot sees of it.
  const changed = changedFindings(ledger);
  await voice.review(head, {
    text:
      changed.length > 0 && verdict !== last?.verdict
        ? `${changedVerdict(verdict, changed, open)} ${nothingElse(head)}`
        : nothingToReview({ verdict, open, head, excluded: scope.excluded, mistakes: config.mistakes }),
    marker: {
      ...{ kind: "verdict", ...placeOf(now, change), verdict, complete, partial },
      open: idsOf(open),
      ...unrecordedConcessions(ledger),
      requests: idsOf(requests),
      escalations: newEscalations(now, change, []),
    },
  });
}

/** A blocker that is withdrawn or dismissed is recorded at once, in a review's body, where nobody can edit it. */
export async function postChangedVerdict({ now: { ledger, pull }, voice }: Pass): Promise<void> {
  const last = ledger.verdicts.at(-1)?.marker;
  if (!last) return;
  const open = openFindings(ledger);
  const verdict = verdictOf(open, last.complete);
  const changed = changedFindings(ledger);
  const conceded = changed.some(({ status }) => status === "withdrawn" || status === "fixed");
  if (!changed.some(isBlocker) && !(conceded && verdict !== last.verdict)) return;

  const { head, base, mergeBase, complete, partial } = last;
  await voice.review(head, {
    text: paragraphs(changedVerdict(verdict, changed, open), head !== pull.head && forOlderHead(head, pull.head)),
    marker: {
      kind: "verdict",
      head,
      base,
      mergeBase,
      verdict,
      complete,
      partial,
      open: idsOf(open),
      ...unrecordedConcessions(ledger),
    },
  });
}

const placeOf = ({ pull }: Situation, { head, mergeBase }: Change) => ({ head, base: pull.base, mergeBase });

/** The findings that were closed or opened again since the last verdict. */
function changedFindings({ findings, verdicts }: Ledger) {
  const wasOpen = new Set(verdicts.at(-1)?.marker.open);
  return findings.filter(({ id, status }) => (status === "open") !== wasOpen.has(id));
}

function unrecordedConcessions({ findings, verdicts }: Ledger) {
  const unrecorded = (fate: "fixed" | "withdrawn") =>
    idsOf(
      findings.filter(({ id, status }) => status === fate && !verdicts.some(({ marker }) => marker[fate].includes(id))),
    );
  return { fixed: unrecorded("fixed"), withdrawn: unrecorded("withdrawn") };
}

function newEscalations({ config, ledger }: Situation, change: Change, judged: Escalation[]): Escalation[] {
  const sensitive = firstMatches(config.sensitive, change.whole.paths).map(({ pattern, path }) => ({
    reason: `sensitive:${pattern}`,
    why: touchesSensitive(truncate(path, 200)),
  }));
  const raised = new Set(ledger.verdicts.flatMap(({ marker }) => marker.escalations.map(({ reason }) => reason)));
  const byReason = new Map([...sensitive, ...judged].map((escalation) => [escalation.reason, escalation]));
  return [...byReason.values()].filter(({ reason }) => !raised.has(reason));
}
