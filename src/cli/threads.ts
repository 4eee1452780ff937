import type { Command } from "commander";
import type { Environment } from "../base/settings.ts";
import { BATCH_SIZES } from "../bot/state/awaiting.ts";
import { listingInWords, listTopics } from "./agent/listing.ts";
import { TARGET_FORMS } from "./agent/locate.ts";
import { botOption } from "./agent/options.ts";
import { printResult } from "./agent/output.ts";
import { beginVisit, read } from "./agent/visit.ts";

const HELP = `
A batch holds up to ${BATCH_SIZES.people} threads from people or ${BATCH_SIZES.bots} from bots. Answer them, then ask again.
Needs FORGE_URL, and the author's own token in FORGE_TOKEN.

Exit codes:
  0  the list was printed, whether empty or not
  2  an error`;

export function addThreads(program: Command, env: Environment): void {
  program
    .command("threads")
    .description("list the next batch of threads that await the pull request's author")
    .argument("[target]", TARGET_FORMS)
    .addOption(botOption())
    .option("--all", "list every batch")
    .option("--json", "print the result as JSON")
    .addHelpText("after", HELP)
    .action(async (target: string | undefined, options: { bot: string; all?: boolean; json?: boolean }) => {
      const listing = listTopics(await read(await beginVisit(env, target, options.bot)), options);
      printResult(listing, listingInWords(listing), options);
    });
}
