import type { PullRef } from "../base/refs.ts";
import type { Redact } from "../base/secrets.ts";
import { digest, paragraphs } from "../base/text.ts";
import type { PullApi } from "../forge/pull.ts";
import type { Anchor, Post } from "../forge/schemas.ts";
import type { Thread } from "../forge/threads.ts";
import type { Receipts } from "../store/receipts.ts";
import { quoting } from "./say/replies.ts";
import { type NewMarker, type ReplyMarker, renderMarker, withoutMarker } from "./state/markers.ts";
import { readAddress } from "./state/mentions.ts";
import type { Situation } from "./state/situation.ts";

/** MySQL holds a post in 65,535 bytes. */
const MAX_POST_BYTES = 65_000;

export interface Draft {
  text: string;
  footer?: string;
  marker: NewMarker;
}

/** What a reply answers, and so where it goes. */
export interface Addressee {
  post?: Post;
  thread?: Thread;
}

/** Makes the posts of one pass: each free of secrets, within the forge's limit, and ending in its marker. */
export class Voice {
  /** Something was posted, so the situation is out of date. */
  spoke = false;

  constructor(
    private readonly api: PullApi,
    private readonly now: Situation,
    private readonly receipts: Receipts,
    private readonly redact: Redact,
  ) {}

  review(head: string, draft: Draft, comments: (Anchor & Draft)[] = []): Promise<void> {
    const inline = comments.map(({ path, side, line, ...comment }) => ({
      path,
      side,
      line,
      body: this.#render(comment),
    }));
    return this.#once(draft, () => this.api.postReview({ head, body: this.#render(draft), comments: inline }));
  }

  comment(draft: Draft): Promise<void> {
    return this.#once(draft, () => this.api.comment(this.#render(draft)));
  }

  edit(post: Post, draft: Draft): Promise<void> {
    return this.#once(draft, () => this.api.edit(post, this.#render(draft)));
  }

  /** `otherwise` replaces the comment on the same line that stands in for a reply on a forge without that route. */
  reply({ post, thread }: Addressee, text: string, fields: Partial<ReplyMarker> = {}, otherwise?: () => Promise<void>) {
    const marker = { kind: "reply", answers: post ? [post.id] : [], thread: thread?.root.id, ...fields } as const;
    const quoted = post ?? thread?.root;
    const opening = quoted && quoting(quoted, readAddress(withoutMarker(quoted.body), this.now.bot).words);
    const apart = this.#render({ text: paragraphs(opening, text), marker });
    return this.#once({ text, marker }, async () => {
      if (!thread) return this.api.comment(apart);
      if (await this.api.replyInThread(thread.root, this.#render({ text, marker }))) return;
      if (otherwise) return otherwise();
      await this.api.postReview({
        head: this.now.pull.head,
        body: "",
        comments: [{ ...thread.root.anchor, body: apart }],
      });
    });
  }

  /** Answers with a reaction alone. */
  async nod(post: Post): Promise<void> {
    await this.api.react("+1", post);
    this.receipts.add(this.#ref, `answered:${post.id}`);
    this.spoke = true;
  }

  get #ref(): PullRef {
    return this.now.pull;
  }

  /** A post that was made and cannot be read back, because it was deleted or mangled, is not made again. */
  async #once({ marker }: Draft, write: () => Promise<void>): Promise<void> {
    const rehearsed = this.api.repo.api.connection.readOnly;
    const deed = `posted:${digest(marker, this.now.ledger.markers.size, rehearsed)}` as const;
    if (this.now.receipts.has(deed)) return;
    await write();
    this.spoke = true;
    this.receipts.add(this.#ref, deed);
    for (const id of (marker.kind === "reply" && marker.answers) || []) this.receipts.add(this.#ref, `answered:${id}`);
  }

  #render({ text, footer, marker }: Draft): string {
    const ending = paragraphs(footer && this.redact(footer), renderMarker(marker));
    return paragraphs(fit(this.redact(text), MAX_POST_BYTES - Buffer.byteLength(ending)), ending);
  }
}

/** Cuts between lines, where no code span is open, and closes a code block that the cut leaves open. */
function fit(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const kept = Buffer.from(text).toString("utf8", 0, Math.max(0, bytes)).split("\n").slice(0, -1);
  let openFence = "";
  for (const line of kept) {
    const fence = line.match(/^(`{3,})\w*$/)?.[1];
    if (fence && fence.length >= openFence.length) openFence = openFence ? "" : fence;
  }
  return paragraphs([...kept, openFence].join("\n").trimEnd(), "*The rest is too long for the forge.*");
}
