import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { Git } from "./git.ts";

/** Ignore files would hide code from the model's search, so they are left out. Folders of those names are not. */
const SPARSE_PATTERNS = ["/*", ...[".gitignore", ".ignore", ".rgignore"].flatMap((name) => [`!${name}`, `${name}/`])];

interface Checkout {
  name: string;
  commit?: string;
  lastUsed: number;
}

/** A mirror's worktrees. Moving one to another commit is far cheaper than making one, so they are lent out and kept. */
export class Checkouts {
  readonly #idle: Checkout[] = [];
  /** `git worktree add` trips over another worktree that is half made or half removed. */
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly git: Git,
    private readonly root: string,
  ) {}

  /** With `edits`, the borrower may change files, and the worktree is thrown away afterwards. */
  async lend<T>(commit: string, use: (dir: string) => Promise<T>, { edits = false } = {}): Promise<T> {
    const best = this.#idle.findIndex((checkout) => checkout.commit === commit);
    const checkout = this.#idle.splice(best, 1)[0] ?? (await this.#create(commit));
    const dir = join(this.root, checkout.name);
    try {
      if (checkout.commit !== commit || !existsSync(dir)) {
        checkout.commit = undefined;
        await new Git(dir, undefined, this.git.signal).run(["checkout", "--force", "--detach", commit]);
        checkout.commit = commit;
      }
      return await use(dir);
    } finally {
      if (edits || !checkout.commit) await this.#remove(checkout);
      else this.#idle.push({ ...checkout, lastUsed: Date.now() });
    }
  }

  async removeIdleSince(time: number): Promise<void> {
    const firstRecent = this.#idle.findIndex(({ lastUsed }) => lastUsed > time);
    for (const checkout of this.#idle.splice(0, firstRecent < 0 ? Infinity : firstRecent)) await this.#remove(checkout);
  }

  #create(commit: string): Promise<Checkout> {
    return this.#oneAtATime(async () => {
      const name = crypto.randomUUID().slice(0, 8);
      await mkdir(this.root, { recursive: true });
      await this.git.run(["worktree", "add", "--detach", "--no-checkout", join(this.root, name), commit]);
      await Bun.write(join(this.git.dir, "worktrees", name, "info/sparse-checkout"), SPARSE_PATTERNS.join("\n"));
      return { name, lastUsed: Date.now() };
    });
  }

  async #remove({ name }: Checkout): Promise<void> {
    await this.#oneAtATime(() => rm(join(this.git.dir, "worktrees", name), { recursive: true, force: true }));
    await rm(join(this.root, name), { recursive: true, force: true });
  }
}
