import type { InlineComment } from "./schemas.ts";

export interface Thread {
  root: InlineComment;
  /** Oldest first, the root included. */
  comments: InlineComment[];
}

/**
 * The API has no reply-to field. A reply from the web UI shares its thread's review and line, and any other reply
 * only the line. `rootOf` gives the thread of a comment that names it, which is the comment itself when it starts one.
 */
export function groupThreads(
  comments: InlineComment[],
  rootOf: (comment: InlineComment) => number | undefined,
): Thread[] {
  const threads: Thread[] = [];
  const byRoot = new Map<number, Thread>();
  const byPlace = new Map<string, Thread>();
  for (const comment of comments) {
    const { path, side, line } = comment.anchor;
    const onLine = JSON.stringify([path, side, line]);
    const inReview = `${comment.reviewId} ${onLine}`;
    const named = rootOf(comment);
    // The comment that a reply names can have been deleted.
    const joined = (named && byRoot.get(named)) || (byPlace.get(inReview) ?? byPlace.get(onLine));
    let thread = named === comment.id ? undefined : joined;
    if (!thread) {
      thread = { root: comment, comments: [] };
      threads.push(thread);
      byRoot.set(comment.id, thread);
      byPlace.set(onLine, thread);
    }
    thread.comments.push(comment);
    byPlace.set(inReview, thread);
  }
  return threads;
}
