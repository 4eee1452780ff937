import { BOT, type Json } from "./account.ts";
import type { Patience } from "./bot.ts";
import type { Branch } from "./branch.ts";
import { type InlinePost, type Post, type Posts, type ReviewPost, readPosts } from "./posts.ts";
import type { Repo } from "./repo.ts";

const quoted = (posts: Post[]) => posts.map(({ url, body }) => `\n--- ${url}\n${body}`).join("");

/** A pull request, as its readers see it. What people do to it is in `Person`. */
export class Pull {
  readonly #read = new Set<number>();

  constructor(
    readonly repo: Repo,
    readonly number: number,
    readonly branch: Branch,
  ) {}

  get url(): string {
    return `${this.repo.url}/pulls/${this.number}`;
  }

  /** The last commit that a person pushed. For the forge's word, see `state`. */
  get head(): string {
    return this.branch.head;
  }

  api(method: string, path: string, json?: unknown): Promise<Json> {
    return this.repo.api(method, `pulls/${this.number}/${path}`, json);
  }

  issueApi(method: string, path: string, json?: unknown): Promise<Json> {
    return this.repo.api(method, `issues/${this.number}/${path}`, json);
  }

  state(): Promise<Json> {
    return this.repo.api("GET", `pulls/${this.number}`);
  }

  nextReview(patience?: Patience) {
    return this.#next("reviews", patience) as Promise<ReviewPost>;
  }

  /** In the conversation. */
  nextComment(patience?: Patience): Promise<Post> {
    return this.#next("comments", patience);
  }

  /** On a line of the diff. */
  nextReply(patience?: Patience) {
    return this.#next("replies", patience) as Promise<InlinePost>;
  }

  /** Waits until the bot is idle, and fails if it has posted anything that was not read. */
  async quiet(): Promise<void> {
    await this.repo.stage.bot.idle();
    const unread = await this.#unread();
    if (unread.length > 0) throw new Error(`The bot posted what nobody read:${quoted(unread)}`);
  }

  /** Waits until the bot is idle, and gives all that it has ever posted, which then counts as read. */
  async readAll(): Promise<Posts> {
    await this.repo.stage.bot.idle();
    const posts = await this.posts(BOT);
    for (const { id } of Object.values(posts).flat()) this.#read.add(id);
    return posts;
  }

  /** Everyone's posts, or one author's. None counts as read. */
  async posts(author?: string): Promise<Posts> {
    const { reviews, comments, replies } = await readPosts(this);
    const wanted = (post: Post) => !author || post.author === author;
    return { reviews: reviews.filter(wanted), comments: comments.filter(wanted), replies: replies.filter(wanted) };
  }

  /** The post as it is now, after an edit or a resolve. */
  async reread<Kind extends Post>({ id }: Kind): Promise<Kind | undefined> {
    const { reviews, comments, replies } = await this.posts();
    const all = [...reviews, ...reviews.flatMap((review) => review.comments), ...comments, ...replies];
    return all.find((post) => post.id === id) as Kind | undefined;
  }

  async labels(): Promise<string[]> {
    return (await this.issueApi("GET", "labels")).map(({ name }: Json) => name).sort();
  }

  /** The bot's, on a post or on the pull request itself. */
  async reactions(post?: Post): Promise<string[]> {
    const target = post ? `comments/${post.id}` : this.number;
    const all: Json[] = (await this.repo.api("GET", `issues/${target}/reactions`)) ?? [];
    return all.filter(({ user }) => user.login === BOT).map(({ content }) => content);
  }

  /** Every status that was set on the commit, oldest first. */
  async statuses(sha = this.head) {
    const all = await this.repo.list(`commits/${sha}/statuses`);
    return all
      .sort((a, b) => a.id - b.id)
      .map(({ context, status, description, target_url }) => ({
        context,
        state: status,
        description,
        url: target_url,
      }));
  }

  async pendingReviews(): Promise<Json[]> {
    return (await this.repo.list(`pulls/${this.number}/reviews`)).filter(
      ({ state, user }: Json) => state === "PENDING" && user.login === BOT,
    );
  }

  async #unread(kind?: keyof Posts): Promise<Post[]> {
    const posts = await this.posts(BOT);
    return (kind ? posts[kind] : Object.values(posts).flat()).filter(({ id }: Post) => !this.#read.has(id));
  }

  async #next(kind: keyof Posts, patience?: Patience): Promise<Post> {
    const take = async () => {
      const [post] = await this.#unread(kind);
      if (post) this.#read.add(post.id);
      return post;
    };
    try {
      return await this.repo.stage.bot.until(`unread post among the ${kind} of ${this.url}`, take, patience);
    } catch (error) {
      const others = await this.#unread();
      if (others.length > 0) (error as Error).message += `\nInstead, the bot posted:${quoted(others)}`;
      throw error;
    }
  }
}
