import type { Fault } from "../../base/fault.ts";
import type { Pass } from "../bot.ts";
import { MOST_AUTOMATIC_REVIEWS } from "../decide.ts";
import { failureCleared, noLongerWaiting, reviewCapReached, waiting } from "../say/notices.ts";

/** Causes that are no wait, and so never clear. */
const LASTING = ["review-cap", "needs-human"];

export function postNotice(
  { now: { pull }, voice }: Pass,
  cause: string,
  text: string,
  reasons?: string[],
): Promise<void> {
  return voice.comment({
    text,
    marker: { kind: "notice", head: pull.head, base: pull.base, cause, final: false, reasons },
  });
}

const stands = ({ now }: Pass, cause: string) =>
  now.ledger.notices.some(({ marker }) => marker.cause === cause && !marker.cleared);

export async function announceCap(pass: Pass): Promise<void> {
  if (stands(pass, "review-cap")) return;
  await postNotice(pass, "review-cap", reviewCapReached(MOST_AUTOMATIC_REVIEWS, pass.now.bot));
}

export async function announceWait(pass: Pass, obstacle: Fault): Promise<void> {
  if (stands(pass, obstacle.kind)) return;
  await postNotice(pass, obstacle.kind, waiting(obstacle, { bot: pass.now.bot, resumes: !pass.bot.oneShot }));
}

/** A wait counts as over only when the work is done, or each probe of a broken link would bring a new notice. */
export async function clearNotices({ now: { ledger }, voice }: Pass, workRemains: boolean): Promise<void> {
  const lastVerdict = ledger.verdicts.at(-1)?.id ?? 0;
  for (const notice of ledger.notices) {
    const { cause, cleared, final, head } = notice.marker;
    if (cleared || LASTING.includes(cause) || (final ? lastVerdict < notice.id : workRemains)) continue;
    const text = final ? failureCleared(head) : noLongerWaiting();
    await voice.edit(notice, { text, marker: { ...notice.marker, cleared: true } });
  }
}
