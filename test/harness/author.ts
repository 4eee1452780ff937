import type { Account, Json } from "./account.ts";
import { Branch, type Flow } from "./branch.ts";
import type { Clone, Files } from "./clone.ts";
import { Pull } from "./pull.ts";
import type { Repo } from "./repo.ts";

export interface PullOptions {
  files?: Files;
  title?: string;
  body?: string;
  /** The commit's. By default, the title. */
  message?: string;
  draft?: boolean;
  labels?: string[];
  reviewers?: string[];
  repo?: Repo;
  base?: string;
  branch?: string;
  /** By default a branch, or a fork for someone who cannot push. */
  from?: Flow;
}

interface CommitOptions {
  repo?: Repo;
  branch?: string;
  /** Starts the branch from this one. */
  from?: string;
  message?: string;
  amend?: boolean;
}

export interface Home {
  /** The repository that is meant when none is named. */
  repo: Repo;
  pulls: Pull[];
}

let branches = 0;

/** What a person does with git. Every verb waits until its delivery has reached the server. */
export class Author {
  constructor(
    readonly account: Account,
    protected readonly home: Home,
    private readonly flow: Flow,
  ) {}

  get name(): string {
    return this.account.name;
  }

  async open(options: PullOptions = {}): Promise<Pull> {
    const { repo = this.home.repo, base = "main", from = this.flow, body = "", labels = [], reviewers } = options;
    const { files = { "greet.js": 'export const greet = (name) => "Hello, " + name;\n' } } = options;
    const { title: subject = "Add a feature", message = subject, branch: name = `topic-${++branches}` } = options;
    const title = options.draft ? `WIP: ${subject}` : subject;

    const branch = new Branch(repo, await repo.clone(this.account, base), name, base, from);
    await branch.clone.git("checkout", "-q", "-b", name);
    await branch.clone.commit(files, { message });
    const delivery = repo.stage.relay.watch();
    await branch.publish(this.account, { title, description: body });
    if (from !== "agit") {
      const head = from === "fork" ? `${this.name}:${name}` : name;
      const ids = await Promise.all(labels.map((label) => repo.labelId(label)));
      await this.account.api("POST", `${repo.path}/pulls`, { title, body, base, head, labels: ids, reviewers });
    }
    const isOurs = ({ pull_request }: Json) => pull_request.head.sha === branch.head;
    const { payload } = await delivery("pull_request", isOurs);
    if (reviewers?.length) await delivery("pull_request_review_request", isOurs);

    const pull = new Pull(repo, payload.number, branch);
    this.home.pulls.push(pull);
    return pull;
  }

  /** Gives the new head, as all of these do. */
  push(pull: Pull, files: Files, message?: string): Promise<string> {
    return this.rewrite(pull, (clone) => clone.commit(files, { message }));
  }

  amend(pull: Pull, files: Files = {}, message?: string): Promise<string> {
    return this.rewrite(pull, (clone) => clone.commit(files, { message, amend: true }));
  }

  squash(pull: Pull, message = "Squash the branch"): Promise<string> {
    return this.rewrite(pull, async (clone) => {
      await clone.git("reset", "--soft", await clone.git("merge-base", "HEAD", `origin/${pull.branch.base}`));
      await clone.commit({}, { message });
    });
  }

  /** `resolved` is what the conflicting files should hold afterwards. */
  rebase(pull: Pull, resolved?: Files): Promise<string> {
    return this.rewrite(pull, (clone) => clone.catchUp("rebase", pull.branch.base, resolved));
  }

  mergeBaseIn(pull: Pull, resolved?: Files): Promise<string> {
    return this.rewrite(pull, (clone) => clone.catchUp("merge", pull.branch.base, resolved));
  }

  /** Does anything to the branch, and force-pushes the result. */
  async rewrite(pull: Pull, work: (clone: Clone) => Promise<unknown>): Promise<string> {
    const { branch, repo } = pull;
    const { state, head } = await pull.state();
    if (head.sha !== branch.head && state === "open") await branch.pull(pull.number);
    await work(branch.clone.as(this.account));
    const delivery = repo.stage.relay.watch();
    await branch.publish(this.account);
    if (state === "open") await delivery("pull_request_sync", (event) => event.pull_request.head.sha === branch.head);
    return branch.head;
  }

  /** Commits straight to `main`, or to another branch. */
  async commit(files: Files, options: CommitOptions = {}): Promise<string> {
    const { repo = this.home.repo, branch = "main", from = branch } = options;
    const clone = await repo.clone(this.account, from);
    await clone.commit(files, options);
    return repo.push(clone, branch);
  }
}
