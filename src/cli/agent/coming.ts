import { lastSwitch, ordersIn } from "../../bot/commands.ts";
import { type Decision, decide } from "../../bot/decide.ts";
import { isOwed, messagesTo, reviewerRequests } from "../../bot/state/inbox.ts";
import type { Situation } from "../../bot/state/situation.ts";
import type { RepoConfig } from "../../review/config.ts";
import type { Reading } from "./visit.ts";

export interface Forecast extends Decision {
  /** The id of the latest request for a review that is still owed, or 0. */
  requestedAt: number;
}

/** The bot skips in silence, so its decision is made again here, from what the forge shows. */
export function foresee(reading: Reading, config: RepoConfig): Forecast {
  const now: Situation = { ...reading, config, since: 0, receipts: new Set() };
  const messages = messagesTo(now);
  const orders = messages
    .flatMap(ordersIn)
    .filter(({ command, post }) => command.syntax.startsWith("review") && isOwed(now, post))
    .map(({ post }) => post);
  // A request from before the server's first start is never served, and only a later review shows that.
  const lastRound = now.ledger.rounds.at(-1)?.id ?? 0;
  const requests = [...reviewerRequests(now), ...orders].filter(({ id }) => id > lastRound);
  const requestedAt = Math.max(0, ...requests.map(({ id }) => id));
  return { ...decide(now, requests, lastSwitch(messages)), requestedAt };
}
