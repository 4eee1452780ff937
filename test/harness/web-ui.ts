import type { Account, Json } from "./account.ts";

export interface Place {
  path: string;
  side: "new" | "old";
  line: number;
}

export const placeOf = ({ path, position, original_position }: Json): Place => ({
  path,
  side: position ? "new" : "old",
  line: position || original_position,
});

/** The Reply button under a thread. Gives the new comment as the API shows it. */
export async function replyInWebUi(
  account: Account,
  pull: { repo: string; number: number | string },
  { reviewId, path, side, line }: Place & { reviewId: number },
  content: string,
): Promise<Json> {
  await account.submit(`${pull.repo}/pulls/${pull.number}/files/reviews/comments`, {
    origin: "timeline",
    side: side === "new" ? "proposed" : "previous",
    path,
    line,
    content,
    reply: reviewId,
    single_review: "true",
  });
  const comments: Json[] = await account.api(
    "GET",
    `repos/${pull.repo}/pulls/${pull.number}/reviews/${reviewId}/comments`,
  );
  const reply = comments.sort((a, b) => a.id - b.id).findLast(({ user }) => user?.login === account.name);
  if (!reply) throw new Error(`The forge did not take ${account.name}'s reply`);
  return reply;
}

/** The Resolve button. */
export function resolveInWebUi(account: Account, repo: string, commentId: number | string, resolved = true) {
  const action = resolved ? "Resolve" : "UnResolve";
  return account.submit(`${repo}/issues/resolve_conversation`, { origin: "timeline", action, comment_id: commentId });
}
