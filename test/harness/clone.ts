import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Account } from "./account.ts";

/** `null` deletes a file. */
export type Files = Record<string, string | Uint8Array | { symlink: string } | { executable: string } | null>;

/** Each git command has a second of its own, so two commits never share an id by chance. */
let clock = Math.floor(Date.now() / 1000) - 24 * 3600;

/** A person's working copy. */
export class Clone {
  constructor(
    readonly dir: string,
    readonly account: Account,
  ) {}

  static async in(parent: string, account: Account): Promise<Clone> {
    return new Clone(await mkdtemp(join(parent, "clone-")), account);
  }

  as(account: Account): Clone {
    return new Clone(this.dir, account);
  }

  async git(...args: string[]): Promise<string> {
    const { name, authorization } = this.account;
    const config = {
      "user.name": name,
      "user.email": `${name}@example.test`,
      "http.extraHeader": `Authorization: ${authorization}`,
      "core.fsync": "none",
      "maintenance.auto": "false",
    };
    const date = `${clock++} +0000`;
    const child = Bun.spawn(["git", ...Object.entries(config).flatMap((pair) => ["-c", pair.join("=")]), ...args], {
      cwd: this.dir,
      env: {
        PATH: process.env.PATH,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_TERMINAL_PROMPT: "0",
        GIT_EDITOR: "true",
        GIT_AUTHOR_DATE: date,
        GIT_COMMITTER_DATE: date,
      },
      stderr: "pipe",
    });
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (code !== 0) throw new Error(`git ${args.join(" ")} as ${name}:\n${stdout}${stderr}`);
    return stdout.trim();
  }

  head(): Promise<string> {
    return this.git("rev-parse", "HEAD");
  }

  async write(files: Files): Promise<void> {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.dir, name);
      await rm(path, { force: true, recursive: true });
      if (content === null) continue;
      await mkdir(dirname(path), { recursive: true });
      if (typeof content === "string" || content instanceof Uint8Array) await writeFile(path, content);
      else if ("symlink" in content) await symlink(content.symlink, path);
      else await writeFile(path, content.executable, { mode: 0o755 });
    }
  }

  /** With `amend`, no message keeps the old one. */
  async commit(files: Files, { message, amend }: { message?: string; amend?: boolean } = {}): Promise<void> {
    await this.#stage(files);
    const usual = amend ? ["--no-edit"] : ["-m", `Change ${Object.keys(files)[0] ?? "nothing"}`];
    await this.git(
      "commit",
      "-q",
      "--allow-empty",
      ...(amend ? ["--amend"] : []),
      ...(message ? ["-m", message] : usual),
    );
  }

  /** `resolved` is what the conflicting files should hold afterwards. */
  async catchUp(how: "rebase" | "merge", branch: string, resolved?: Files): Promise<void> {
    await this.git("fetch", "-q", "origin", branch);
    try {
      await this.git(how, "-q", `origin/${branch}`);
    } catch (conflict) {
      if (!resolved) throw conflict;
      await this.#stage(resolved);
      await this.git(how, "--continue");
    }
  }

  async #stage(files: Files): Promise<void> {
    await this.write(files);
    await this.git("add", "--all", "--force");
  }
}
