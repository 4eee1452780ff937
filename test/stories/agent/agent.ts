import { type CliOptions, cli, type Settings } from "../../harness/cli.ts";
import type { Person } from "../../harness/person.ts";
import type { Pull } from "../../harness/pull.ts";

/** A coding agent with that person's token, in the checkout of the pull request's branch. */
export function agentOf({ account }: Person, pull: Pull, settings: Settings = {}) {
  const env = { FORGE_URL: account.forgeUrl, FORGE_TOKEN: account.token, ...settings };
  const run = (args: string[], options: CliOptions = {}) =>
    cli(args, { cwd: pull.branch.clone.dir, ...options, env: { ...env, ...options.env } });
  const json = async (...args: string[]) => {
    const { stdout, stderr, exitCode } = await run([...args, "--json"]);
    if (exitCode === 2) throw new Error(`reviewer ${args.join(" ")}: ${stderr}`);
    return { ...JSON.parse(stdout), exitCode };
  };
  return {
    env,
    run,
    wait: (...args: string[]) => json("wait", "--interval", "1", ...args),
    threads: (...args: string[]) => json("threads", ...args),
    reply: (id: string | number, ...args: string[]) => json("reply", `${id}`, ...args),
  };
}
