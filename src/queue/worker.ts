import { Fault } from "../base/fault.ts";
import type { PullRef } from "../base/refs.ts";
import { SECOND } from "../base/time.ts";
import type { Bot } from "../bot/bot.ts";
import { attend } from "../bot/job.ts";
import { checkForge } from "../bot/read.ts";
import { recordDecision } from "../bot/record.ts";
import { Tasks } from "../bot/tasks.ts";
import { Queue } from "./queue.ts";

/** A job fails when it cannot even say so on the forge, so a server that gave up would lose the work in silence. */
const MOST_FAILURES = { server: Infinity, oneShot: 4 };

interface Listeners {
  onIdle(): void;
  onGiveUp?(ref: PullRef, fault: Fault): void;
}

/** The queue, joined to the bot's job and its background tasks. */
export function createWorker(bot: Bot, { onIdle, onGiveUp }: Listeners) {
  const { settings, store, health, log } = bot;
  const tasks = new Tasks(bot, (ref) => queue.mark(ref));
  const queue: Queue = new Queue({
    list: store.due,
    health,
    log,
    firstRetry: settings.RETRY_SECONDS * SECOND,
    mostFailures: MOST_FAILURES[bot.oneShot ? "oneShot" : "server"],
    onIdle,
    async job(due) {
      const waits = await attend(bot, tasks, due, due.delivery ?? undefined).catch(async (error) => {
        if (Fault.from(error).handling === "stop") await checkForge(bot);
        throw error;
      });
      health.clear(`work in ${due.repo.name}`);
      return waits;
    },
    giveUp(due, fault) {
      recordDecision(bot, { ...due, head: store.history.lastDecision(due)?.head }, `gave up: ${fault.message}`);
      health.report(`work in ${due.repo.name}`, fault.message);
      onGiveUp?.(due, fault);
    },
  });
  return { queue, stop: () => Promise.all([queue.stop(), tasks.stop()]) };
}
