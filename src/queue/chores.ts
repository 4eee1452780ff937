import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault } from "../base/fault.ts";
import { DAY, HOUR, SECOND } from "../base/time.ts";
import type { Bot } from "../bot/bot.ts";
import type { Queue } from "./queue.ts";
import { Sweep } from "./sweep.ts";

const KEEP_HISTORY = 90 * DAY;

/** Takes up what the last process left, however it ended. */
export async function recover({ store, scratch }: Bot): Promise<void> {
  store.runs.endInterrupted();
  store.due.markAll();
  await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
}

/** Sweeps and tidies until the signal. `firstSweep` resolves when nothing that was missed is still unknown. */
export function startChores(bot: Bot, queue: Queue, signal: AbortSignal): { firstSweep: Promise<void> } {
  const { settings, store, mirrors, log } = bot;
  const sweep = new Sweep(bot, (ref) => queue.mark(ref));
  const swept = Promise.withResolvers<void>();

  const repeat = async (interval: number, chore: () => Promise<void>) => {
    while (!signal.aborted) {
      await chore().catch((error) => log.error({ cause: Fault.from(error).message }, "A chore failed"));
      await sleep(interval, undefined, { signal }).catch(() => {});
    }
  };
  void repeat(settings.SWEEP_SECONDS * SECOND, async () => {
    await sweep.run().finally(swept.resolve);
    log.debug("Swept");
  });
  void repeat(HOUR, async () => {
    store.history.forgetBefore(Date.now() - KEEP_HISTORY);
    await mirrors.tidy(Date.now());
    log.debug("Tidied");
  });
  return { firstSweep: swept.promise };
}
