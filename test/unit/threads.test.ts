import { expect, test } from "bun:test";
import { readLedger } from "../../src/bot/state/ledger.ts";
import { renderMarker } from "../../src/bot/state/markers.ts";
import { groupThreads } from "../../src/forge/threads.ts";

const comment = (id, reviewId, names?) => ({ id, reviewId, names, anchor: { path: "a.js", side: "new", line: 1 } });
const threadsOf = (...comments) =>
  groupThreads(comments, ({ names }) => names).map((thread) => thread.comments.map(({ id }) => id));

test("two findings on one line keep their own replies, whichever review carries them", () => {
  const comments = [comment(1, 10, 1), comment(2, 20, 2), comment(3, 10), comment(4, 30, 1), comment(5, 30)];
  expect(threadsOf(...comments, comment(6, 40))).toEqual([
    [1, 3, 4, 5],
    [2, 6],
  ]);
});

test("a thread stays one when its first comment is deleted", () => {
  expect(threadsOf(comment(2, 10), comment(3, 20, 1), comment(4, 10), comment(5, 30, 1))).toEqual([[2, 3, 4, 5]]);
});

test("an agent's answer reaches the finding that it names, and not the newest on the line", () => {
  const by = (author, id, marker) => ({ ...comment(id, id * 10), author, body: renderMarker(marker) });
  const inline = [
    by("reviewer", 1, { kind: "finding", id: "older" }),
    by("reviewer", 2, { kind: "finding", id: "newer" }),
    by("robot", 3, { kind: "reply", thread: 1, outcome: "withdrawn" }),
  ];
  const { threads, replies } = readLedger({ reviews: [], comments: [], inline }, { bot: "reviewer" });

  expect(threads.map(({ comments }) => comments.map(({ id }) => id))).toEqual([[1, 3], [2]]);
  expect(replies).toEqual([]);
});
