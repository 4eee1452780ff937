import { openSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { Subprocess } from "bun";
import { type Account, mintToken, PASSWORD } from "./account.ts";
import { forgeBinary } from "./forge-binary.ts";
import { configure, type GiteaOptions } from "./gitea-config.ts";
import { adopt, freePort, removeDir, scratchDir } from "./processes.ts";

/** A throwaway Gitea or Forgejo on loopback. */
export class Gitea {
  readonly #users = new Map<string, Promise<Account>>();

  constructor(
    readonly url: string,
    readonly admin: Account,
    readonly dir: string,
    private readonly child: Subprocess,
  ) {}

  /** The user of that name, created at the first call. */
  user(name: string, scopes = ["all"]): Promise<Account> {
    const user = this.#users.get(name) ?? this.#createUser(name, scopes);
    this.#users.set(name, user);
    return user;
  }

  async #createUser(name: string, scopes: string[]): Promise<Account> {
    const email = `${name}@example.test`;
    await this.admin.api("POST", "admin/users", {
      username: name,
      email,
      password: PASSWORD,
      must_change_password: false,
    });
    return mintToken(this.url, name, scopes);
  }

  async stop(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.child.exited;
    removeDir(this.dir);
  }
}

export async function startGitea(options: GiteaOptions = {}): Promise<Gitea> {
  const binary = await forgeBinary();
  const dir = scratchDir("forge");
  const url = `http://127.0.0.1:${options.port ?? freePort()}`;
  await configure(binary, dir, url, options);

  const log = join(dir, "forge.log");
  const output = openSync(log, "a");
  // conda-forge puts a recent git beside the forge. It is slower to start, and a push starts it over a hundred times.
  const PATH = options.sha256 ? `${dirname(binary)}:${process.env.PATH}` : process.env.PATH;
  const env = { PATH, GOGC: "400", HOME: dir, USER: userInfo().username };
  const forge = (...args: string[]) =>
    adopt(Bun.spawn([binary, "--work-path", dir, ...args], { cwd: dir, env, stdout: output, stderr: output }));
  const failure = async () => new Error(`${binary} did not start:\n${(await Bun.file(log).text()).slice(-3000)}`);

  const web = forge("web");
  // The forge has no signal for being ready, other than answering.
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (web.exitCode !== null || web.signalCode) throw await failure();
    await Bun.sleep(50);
  }
  const login = ["--username", "root", "--password", PASSWORD, "--email", "root@example.test"];
  const created = forge("admin", "user", "create", "--admin", "--must-change-password=false", ...login);
  if ((await created.exited) !== 0) throw await failure();
  return new Gitea(url, await mintToken(url, "root", ["all"]), dir, web);
}

const shared = new Map<boolean, Promise<Gitea>>();

/** One forge for the whole process, started at the first call and removed at exit. SHA-256 has one of its own. */
export function sharedGitea({ sha256 = false } = {}): Promise<Gitea> {
  return shared.getOrInsertComputed(sha256, () => startGitea({ sha256 }));
}
