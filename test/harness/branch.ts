import type { Account } from "./account.ts";
import type { Clone } from "./clone.ts";
import type { Repo } from "./repo.ts";

/** How a pull request's commits reach the forge. */
export type Flow = "branch" | "fork" | "agit";

/** A pull request's commits, in its author's clone. */
export class Branch {
  head = "";

  constructor(
    private readonly repo: Repo,
    readonly clone: Clone,
    readonly name: string,
    public base: string,
    readonly flow: Flow,
  ) {}

  /** Takes in what others have pushed, such as the bot. */
  async pull(number: number): Promise<void> {
    const ref = this.flow === "branch" ? this.name : `refs/pull/${number}/head`;
    await this.clone.git("pull", "-q", "--ff-only", "origin", ref);
    this.head = await this.clone.head();
  }

  /** `details` are those of a new AGit pull request. */
  async publish(pusher: Account, details: Record<string, string> = {}): Promise<void> {
    const clone = this.clone.as(pusher);
    if (this.flow === "branch") await this.repo.push(clone, this.name);
    if (this.flow === "fork") {
      const fork = await this.repo.forkOf(this.clone.account);
      await clone.git("push", "-q", "--force", `${pusher.forgeUrl}/${fork}.git`, `HEAD:refs/heads/${this.name}`);
    }
    if (this.flow === "agit") {
      const options = Object.entries({ topic: this.name, "force-push": "true", ...details });
      const flags = options.flatMap(([name, value]) => (value ? ["-o", `${name}=${value}`] : []));
      await clone.git("push", "-q", ...flags, "origin", `HEAD:refs/for/${this.base}`);
    }
    this.head = await clone.head();
  }
}
