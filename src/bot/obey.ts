import type { Pass } from "./bot.ts";
import { type Order, ordersIn, refusalOf } from "./commands.ts";
import { limitReached, REFUSALS } from "./say/replies.ts";
import { ifAllowedToComment } from "./signals/notices.ts";
import { answersAround, isOwed, type Message, MOST_ANSWERS, requestEvents, reviewerRequests } from "./state/inbox.ts";
import { isPerson, isServedAlready } from "./state/situation.ts";

type Limit = keyof typeof MOST_ANSWERS;

/** Answers the commands that are owed, and gathers in `pass.asked` the work that they and review requests ask for. */
export async function obey(pass: Pass, messages: Message[]): Promise<void> {
  const { bot, now, asked, voice } = pass;
  for (const message of messages.filter(({ post }) => isOwed(now, post))) {
    const [order, ...others] = ordersIn(message);
    if (!order) continue;
    const reply = others.length > 0 ? REFUSALS.several : await carryOut(pass, order);
    if (!reply || !(await mayAnswer(pass, message, ["hour"]))) continue;
    await ifAllowedToComment(pass, () => voice.reply(message, reply));
  }

  const requests = reviewerRequests(now);
  if (now.pull.open) asked.reviews.push(...requests);
  for (const { id, author } of asked.reviews) if (isPerson(now, author)) bot.store.runs.grant(now.pull, id);
  if (now.pull.open && requests.length === 0) await clearSpentRequest(pass);
}

/** While a request for the bot as reviewer stands, the forge ignores the next one. */
async function clearSpentRequest({ now, api }: Pass): Promise<void> {
  const last = requestEvents(now).at(-1);
  if (!last || last.removed) return;
  if (last.createdAt >= now.since || isServedAlready(now, last.id)) await api.withdrawReviewRequest(now.bot);
}

async function carryOut(pass: Pass, order: Order): Promise<string | undefined> {
  const { bot, now, api } = pass;
  const { command, post } = order;
  const deed = `accepted:${post.id}:${command.syntax}` as const;
  const accepted = now.receipts.has(deed);
  if (command.needsOpenPull && !now.pull.open) return accepted ? undefined : REFUSALS.closed;
  const refusal = refusalOf(pass, order);
  if (refusal) return refusal;
  if (!accepted) {
    // A push that outdates an inline comment looks like an edit, so this is asked only once.
    if (command.unedited && post.edited) return REFUSALS.edited;
    await api.react("eyes", post);
    bot.store.receipts.add(now.pull, deed);
  }
  return command.handle(pass, order);
}

/**
 * Keeps two bots from talking for ever. At a limit the bot says so, once.
 * `begun` counts the answers that the model is still to write.
 */
export async function mayAnswer(pass: Pass, message: Message, limits: Limit[], begun = 0): Promise<boolean> {
  const answers = answersAround(pass.now, message);
  const limit = limits.find((limit) => answers[limit].length >= MOST_ANSWERS[limit]);
  if (!limit) return answers.hour.length + pass.voice.replies + begun < MOST_ANSWERS.hour;
  if (!pass.voice.spoke && !answers[limit].some(({ marker }) => marker.limit === limit)) {
    await pass.voice.reply(message, limitReached(limit, MOST_ANSWERS[limit]), { limit });
  }
  return false;
}
