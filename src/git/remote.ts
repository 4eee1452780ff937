import { resolve } from "node:path";
import type { Environment } from "../base/settings.ts";
import { gitFault, isolatedEnv } from "./git.ts";

export interface Transport {
  token: string;
  caFile?: string;
  proxyEnv: Environment;
  timeout: number;
  /** Ends every transfer, at shutdown. */
  signal: AbortSignal;
}

/** Fetches and pushes. These bypass simple-git, whose abort leaves git's HTTP helper running. */
export class Remote {
  constructor(
    private readonly url: string,
    private readonly transport: Transport,
  ) {}

  fetch(dir: string, refspecs: string[]): Promise<void> {
    const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
    return this.#run(dir, ["fetch", ...options, this.url, ...refspecs]);
  }

  /** Never by force: the forge refuses unless the branch only moves forward. */
  push(dir: string, commit: string, branch: string): Promise<void> {
    return this.#run(dir, ["push", "--quiet", this.url, `${commit}:refs/heads/${branch}`]);
  }

  async #run(dir: string, args: string[]): Promise<void> {
    const { signal, timeout } = this.transport;
    signal.throwIfAborted();
    const child = Bun.spawn(["git", `--git-dir=${dir}`, ...args], {
      env: this.#env(),
      detached: true,
      stdout: "ignore",
      stderr: "pipe",
    });
    let stopped = false;
    const stop = () => {
      stopped = true;
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
    };
    const deadline = setTimeout(stop, timeout);
    signal.addEventListener("abort", stop);
    const [exitCode, stderr] = await Promise.all([child.exited, child.stderr.text()]);
    clearTimeout(deadline);
    signal.removeEventListener("abort", stop);
    if (exitCode !== 0)
      throw gitFault(args[0], stopped ? "it took too long" : stderr.replaceAll(this.url, "the forge"));
  }

  /** The token travels in the environment only. Basic, because the forge checks a token's scopes for nothing else. */
  #env(): Environment {
    const { token, caFile, proxyEnv } = this.transport;
    const config = [
      [`http.${this.url}.extraHeader`, `Authorization: Basic ${btoa(`reviewer:${token}`)}`],
      ["http.followRedirects", "false"],
      ["http.lowSpeedLimit", "1"],
      ["http.lowSpeedTime", "120"],
    ];
    return {
      ...isolatedEnv(),
      // curl reads `http_proxy` in lower case only.
      ...Object.fromEntries(Object.entries(proxyEnv).map(([name, value]) => [name.toLowerCase(), value])),
      GIT_SSL_CAINFO: caFile && resolve(caFile),
      GIT_CONFIG_COUNT: String(config.length),
      ...Object.fromEntries(
        config.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
    };
  }
}
