import { MINUTE } from "../../base/time.ts";
import { openFindings, type Tracked } from "../../bot/state/ledger.ts";
import { markerOf, type NewMarker } from "../../bot/state/markers.ts";
import { readAddress } from "../../bot/state/mentions.ts";
import { currentVerdict, isMember } from "../../bot/state/situation.ts";
import type { InlineComment, Post } from "../../forge/schemas.ts";
import type { Thread } from "../../forge/threads.ts";
import { isBlocker } from "../../review/findings.ts";
import type { Reading } from "./visit.ts";

/** After this long, an answer from the bot is no longer expected. */
const ANSWER_PATIENCE = 5 * MINUTE;

/** The bot has held to a finding this often when more argument is of no use. */
const MAX_DISPUTES = 2;

/** Whose move it is. The first three await the author. */
type State =
  | "unanswered"
  /** The bot has read the author's answer, and holds to its finding. */
  | "stands"
  /** A blocker that the author has answered, and that is neither fixed nor withdrawn. */
  | "still-open"
  | "with-bot"
  /** A request for changes that the author has answered. */
  | "with-person"
  | "settled";

/** Something that the author can answer: a thread, a blocker that has none, or a review that requests changes. */
export interface Topic {
  id: string;
  kind: "thread" | "finding" | "review";
  state: State;
  /** Oldest first, the answers included. */
  posts: [Post, ...Post[]];
  fromPerson: boolean;
  /** A blocker that arguing will not clear. */
  deadlocked?: boolean;
  thread?: Thread;
  finding?: Tracked;
}

export type Role = "author" | "reviewer" | "bot" | "person" | "outsider";

export function roleOf({ bot, me, pull, members, settings }: Reading, login: string): Role {
  if (login === bot) return "reviewer";
  if (!members.has(login) && !settings.BOTS.includes(login) && login !== me) return "outsider";
  if (login === pull.author) return "author";
  return settings.BOTS.includes(login) ? "bot" : "person";
}

export const awaitsAuthor = ({ state }: Topic) => ["unanswered", "stands", "still-open"].includes(state);

/** Ends the author's answer. The forge itself records neither which thread on a line it is for, nor which review. */
export const answerMarker = ({ id, kind }: Topic): NewMarker =>
  kind === "finding" ? { kind: "finding", id } : { kind: "reply", thread: Number(id) };

/** The id of the topic that a post of `reviewer reply` answers. */
function answeredBy(now: Reading, { author, body }: Post): string | undefined {
  const marker = ["reviewer", "outsider"].includes(roleOf(now, author)) ? undefined : markerOf(body);
  if (marker?.kind === "finding") return marker.id;
  return marker?.kind === "reply" ? marker.thread?.toString() : undefined;
}

export function readTopics(now: Reading): Topic[] {
  return [
    ...now.ledger.threads.map((thread) => threadTopic(now, thread)),
    ...now.ledger.findings.flatMap((finding) => (finding.thread ? [] : findingTopic(now, finding))),
    ...reviewTopics(now),
  ];
}

/** The author's own words, or those of an agent or the bot's fixer in the author's place. */
const isAnswer = (now: Reading, post: Post) =>
  post.author === now.pull.author ||
  answeredBy(now, post) !== undefined ||
  now.ledger.replies.some(({ id, marker }) => id === post.id && marker.fix?.action);

/** Where the exchange about a finding stands. `posts` starts with the finding itself. */
function standing(now: Reading, finding: Tracked | undefined, posts: Post[]): Pick<Topic, "state" | "deadlocked"> {
  if (finding?.status !== "open") return { state: "settled" };
  const answer = posts.findLast((post) => isAnswer(now, post));
  if (!answer) return { state: "unanswered" };

  const replies = now.ledger.replies.filter(({ id }) => posts.some((post) => post.id === id));
  const deadlocked =
    replies.filter(({ marker }) => marker.outcome === "stands").length >= MAX_DISPUTES ||
    replies.some(({ marker }) => marker.limit === "thread");
  const since = replies.filter(({ id }) => id > answer.id);
  const outcome = since.map(({ marker }) => marker.outcome ?? "none").findLast((said) => said !== "none");
  const heard =
    since.length > 0 || now.ledger.served.has(answer.id) || now.nodded.has(answer.id) || !isMember(now, answer.author);
  // A conceded blocker counts until a verdict records that.
  const botOwesWord = outcome ? outcome !== "stands" : !heard;
  const verdict = currentVerdict(now);
  const owedSince = Math.max(posts.at(-1)?.createdAt ?? 0, verdict?.createdAt ?? 0);

  if (botOwesWord && now.time - owedSince < ANSWER_PATIENCE) return { state: "with-bot" };
  if (!isBlocker(finding)) return { state: outcome === "stands" && !deadlocked ? "stands" : "settled" };
  if (!verdict) return { state: "with-bot" };
  return { state: outcome === "stands" ? "stands" : "still-open", deadlocked };
}

function threadTopic(now: Reading, thread: Thread): Topic {
  const { root, comments } = thread;
  const finding = openFindings(now.ledger).find((tracked) => tracked.thread?.root.id === root.id);
  const answer = comments.findLast((comment) => isAnswer(now, comment));
  const asking = comments.filter((comment) => comment.id > (answer?.id ?? 0) && asksAuthor(now, thread, comment));
  return {
    id: String(root.id),
    kind: "thread",
    ...(asking.length > 0 ? { state: "unanswered" } : standing(now, finding, comments)),
    posts: [root, ...comments.slice(1)],
    fromPerson: asking.some(({ author }) => roleOf(now, author) === "person"),
    thread,
    finding,
  };
}

function asksAuthor(now: Reading, { comments }: Thread, comment: InlineComment): boolean {
  // A later review's comment on the same line is a conversation of its own to the forge, and is resolved apart.
  const resolved = comments.some(({ reviewId, resolver }) => resolver && reviewId === comment.reviewId);
  const forTheBot = readAddress(comment.body, now.bot).orders.length > 0;
  return ["person", "bot"].includes(roleOf(now, comment.author)) && !resolved && !forTheBot;
}

const answersTo = (now: Reading, id: string) => now.discussion.comments.filter((post) => answeredBy(now, post) === id);

/** A blocker that has no thread is discussed in the conversation. */
function findingTopic(now: Reading, finding: Tracked): Topic[] {
  const round = now.ledger.rounds.find(({ marker }) => marker.findings.some(({ id }) => id === finding.id));
  if (!round || !isBlocker(finding)) return [];
  const answers = answersTo(now, finding.id);
  const replies = now.ledger.replies.filter(({ marker }) => answers.some(({ id }) => marker.answers.includes(id)));
  const posts: Topic["posts"] = [round, ...[...answers, ...replies].sort((a, b) => a.id - b.id)];
  return [{ id: finding.id, kind: "finding", ...standing(now, finding, posts), posts, fromPerson: false, finding }];
}

/** A request for changes stands until it is dismissed, or its writer approves or makes another. */
function reviewTopics(now: Reading): Topic[] {
  const decisive = now.discussion.reviews.filter(({ state }) => state === "REQUEST_CHANGES" || state === "APPROVED");
  return [...new Map(decisive.map((review) => [review.author, review])).values()].flatMap((review) => {
    const role = roleOf(now, review.author);
    if (review.state === "APPROVED" || now.dismissed.has(review.reviewId)) return [];
    const answers = answersTo(now, String(review.id));
    const answered = role === "person" ? "with-person" : "settled";
    const ifMember = answers.length > 0 ? answered : "unanswered";
    return {
      id: String(review.id),
      kind: "review",
      state: role === "outsider" ? "settled" : ifMember,
      posts: [review, ...answers],
      fromPerson: role === "person",
    };
  });
}
