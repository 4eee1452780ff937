import type { Post } from "../harness/posts.ts";
import type { Pull } from "../harness/pull.ts";
import { COMMENTS_PER_REVIEW } from "./people.ts";

/** What the forge shows of a pull request that breaks a promise. */
export async function audit(pull: Pull, questions: Post[]) {
  const { reviews, comments, replies } = await pull.readAll();
  const answers = [...comments, ...replies].filter(({ marker }) => marker?.kind === "reply");
  const problems: string[] = [];

  if (!reviews.some(({ head }) => head === pull.head)) problems.push(`the final head ${pull.head} has no review`);
  for (const [head, { length }] of Map.groupBy(reviews, ({ head }) => head)) {
    if (length > 1) problems.push(`${head} has ${length} reviews`);
  }
  for (const { url, comments } of reviews) {
    if (comments.length !== COMMENTS_PER_REVIEW) problems.push(`${url} has ${comments.length} comments`);
  }
  for (const { id, url } of questions.filter((question) => question.pull === pull)) {
    const { length } = answers.filter(({ marker }) => marker.answers.includes(id));
    if (length !== 1) problems.push(`${url} has ${length} answers`);
  }
  for (const { url, marker } of comments) if (marker?.final) problems.push(`${url} gives up on ${marker.cause}`);
  if ((await pull.pendingReviews()).length > 0) problems.push("a pending review is left");
  return { reviews: reviews.length, problems: problems.map((problem) => `#${pull.number}: ${problem}`) };
}
