import type { Account, Json } from "./account.ts";
import type { Bot } from "./bot.ts";
import { Clone, type Files } from "./clone.ts";
import type { Relay } from "./relay.ts";

/** What the repositories, pull requests and people of one organisation share. */
export interface Stage {
  org: string;
  admin: Account;
  owner: Account;
  relay: Relay;
  bot: Bot;
  dir: string;
  /** Whether each repository gets a hook of its own. */
  repoHooks: boolean;
}

export interface RepoOptions {
  /** The first commit of `main`. */
  files?: Files;
  private?: boolean;
  sha256?: boolean;
}

export class Repo {
  readonly #forks = new Map<string, Promise<string>>();
  readonly #labels = new Map<string, Promise<number>>();
  deleted = false;

  constructor(
    readonly stage: Stage,
    readonly id: number,
    /** `owner/name` */
    public name: string,
  ) {}

  static async create(stage: Stage, name: string, options: RepoOptions = {}): Promise<Repo> {
    const { files = { "README.md": `# ${name}\n` }, sha256 } = options;
    const format = sha256 ? "sha256" : "sha1";
    const wanted = { name, private: options.private, default_branch: "main", object_format_name: format };
    const created = await stage.owner.api("POST", `orgs/${stage.org}/repos`, wanted).catch((error) => {
      throw sha256
        ? new Error("A SHA-256 repository needs a world with `sha256`, and git 2.42 or later", { cause: error })
        : error;
    });
    const repo = new Repo(stage, created.id, created.full_name);
    if (stage.repoHooks) stage.relay.events = (await repo.api("POST", "hooks", stage.relay.hook)).events;

    const clone = await Clone.in(stage.dir, stage.owner);
    await clone.git("init", "-q", "--template=", "--initial-branch=main", `--object-format=${format}`);
    await clone.commit(files, { message: "Start the project" });
    await repo.push(clone, "main");
    return repo;
  }

  get path(): string {
    return `repos/${this.name}`;
  }

  get url(): string {
    return `${this.stage.owner.forgeUrl}/${this.name}`;
  }

  /** A call below the repository's path, as a site administrator. */
  api(method: string, path: string, json?: unknown): Promise<Json> {
    return this.stage.admin.api(method, path ? `${this.path}/${path}` : this.path, json);
  }

  list(path: string): Promise<Json[]> {
    return this.stage.admin.list(`${this.path}/${path}`);
  }

  async clone(account = this.stage.owner, branch = "main"): Promise<Clone> {
    const clone = await Clone.in(this.stage.dir, account);
    await clone.git("clone", "-q", "--template=", "--branch", branch, `${this.url}.git`, ".");
    return clone;
  }

  /** Makes the clone's head the tip of a branch, and waits until the forge has taken that in. */
  async push(clone: Clone, branch: string): Promise<string> {
    const delivery = this.stage.relay.watch();
    const sha = await clone.head();
    const report = await clone.git("push", "--porcelain", "--force", `${this.url}.git`, `HEAD:refs/heads/${branch}`);
    if (report.includes("[up to date]")) throw new Error(`${branch} is at ${sha} already, so there is nothing to push`);
    await delivery("push", ({ repository, after }) => repository.id === this.id && after === sha);
    return sha;
  }

  /** The name of that person's fork, which is made at the first call. */
  forkOf(account: Account): Promise<string> {
    const name = this.name.replace("/", "-");
    const fork = () => account.api("POST", `${this.path}/forks`, { name }).then(({ full_name }) => full_name);
    return this.#forks.getOrInsertComputed(account.name, fork);
  }

  /** Creates the label if the repository has none of that name. */
  labelId(name: string): Promise<number> {
    return this.#labels.getOrInsertComputed(name, async () => {
      const known = (await this.api("GET", "labels")).find((label: Json) => label.name === name);
      return (known ?? (await this.api("POST", "labels", { name, color: "#cccccc" }))).id;
    });
  }

  async tip(branch = "main"): Promise<string> {
    return (await this.api("GET", `branches/${branch}`)).commit.id;
  }

  async file(path: string, ref = "main"): Promise<string | undefined> {
    const response = await this.stage.admin.request("GET", `${this.path}/raw/${path}?ref=${ref}`);
    return response.ok ? response.text() : undefined;
  }

  async rename(name: string): Promise<void> {
    this.name = (await this.api("PATCH", "", { name })).full_name;
  }

  async delete(): Promise<void> {
    await this.api("DELETE", "");
    this.deleted = true;
  }
}
