import type { Command } from "commander";
import type { Environment } from "../base/settings.ts";
import { WorkingCopy } from "../git/working-copy.ts";
import { type Installed, install } from "./agent/install.ts";
import { botOption, secondsOption } from "./agent/options.ts";
import { printResult } from "./agent/output.ts";
import { answerStop } from "./agent/stop-hook.ts";

const HELP = `
The agent needs \`reviewer\` on its PATH, FORGE_URL, and the author's own token in FORGE_TOKEN.

Exit codes:
  0  the skill and the hook are in place
  2  an error`;

const inWords = ({ path, change }: Installed) =>
  `${path}: ${change === "kept" ? "kept, although it differs from this version's; --force replaces it" : change}`;

export function addAgent(program: Command, env: Environment): void {
  const agent = program.command("agent").description("set a repository up for a coding agent");

  agent
    .command("install")
    .description("add the pr-loop skill and a Claude Code Stop hook to this repository")
    .addOption(botOption())
    .option("--force", "replace a pr-loop skill that differs")
    .option("--json", "print the result as JSON")
    .addHelpText("after", HELP)
    .action(async (options: { bot: string; force?: boolean; json?: boolean }) => {
      const { root } = await WorkingCopy.around(process.cwd(), env);
      const files = install(root, options);
      printResult({ files }, files.map(inWords).join("\n"), options);
    });

  agent
    .command("stop-hook")
    .description("what the Stop hook runs: keeps the agent working while threads await it")
    .addOption(botOption())
    .addOption(secondsOption("--timeout", "let the agent stop if the forge takes longer", 20))
    .action(async (options: { bot: string; timeout: number }) => {
      printResult(await answerStop(env, options), "", { json: true });
      // The timer, or a request that the forge never answers, would keep the process alive.
      process.exit(0);
    });
}
