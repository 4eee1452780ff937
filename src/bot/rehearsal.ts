import type { PullRef } from "../base/refs.ts";
import { type Discussion, type NewReview, PullApi } from "../forge/pull.ts";
import type { RepoApi } from "../forge/repo.ts";
import type { Rehearsals } from "../store/rehearsals.ts";

/** Beyond any id of the forge's, with room under each for a review's comments. */
const idOf = (rehearsal: number) => 2 ** 40 + rehearsal * 100;

/** For a dry run: posts go to the database, and are read back as if the forge held them. */
export class RehearsedPull extends PullApi {
  constructor(
    repo: RepoApi,
    private readonly ref: PullRef,
    private readonly rehearsals: Rehearsals,
    private readonly author: string,
  ) {
    super(repo, ref.number);
  }

  override async discussion(): Promise<Discussion> {
    const discussion = await super.discussion();
    for (const { id: rehearsal, at, head, body, comments } of this.rehearsals.of(this.ref)) {
      const id = idOf(rehearsal);
      const post = { id, author: this.author, body, url: "", createdAt: at, edited: false };
      if (head === undefined) discussion.comments.push(post);
      else discussion.reviews.push({ ...post, reviewId: id, state: "COMMENT", commentCount: comments.length });
      for (const [index, { body, ...anchor }] of comments.entries()) {
        discussion.inline.push({ ...post, id: id + index + 1, body, reviewId: id, anchor, hunk: "", resolver: "" });
      }
    }
    return discussion;
  }

  override async postReview(review: NewReview): Promise<void> {
    this.rehearsals.add(this.ref, review);
  }

  override async comment(body: string): Promise<void> {
    this.rehearsals.add(this.ref, { body, comments: [] });
  }

  override async replyInThread(): Promise<boolean> {
    return false;
  }
}
