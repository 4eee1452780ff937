import { setMaxListeners } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import type { Settings } from "../../base/settings.ts";
import { Claude } from "../../claude/run.ts";
import { type Ask, inScratchDir, layOut, type ModelJob } from "../../review/model.ts";

interface Place {
  checkout: string;
  scratch: string;
  signal: AbortSignal;
  onStart?: (role: ModelJob<unknown>["role"]) => void;
}

/** Answers jobs from one checkout, `CONCURRENCY` at a time. Its cost also counts the runs that failed. */
export class LocalModel {
  cost = 0;
  readonly #claude: Claude;
  readonly #slots: LimitFunction;
  readonly #runs: Promise<unknown>[] = [];

  constructor(
    settings: Settings,
    private readonly place: Place,
  ) {
    this.#claude = new Claude(settings, place.scratch);
    this.#slots = pLimit(settings.CONCURRENCY);
    setMaxListeners(0, place.signal);
  }

  readonly ask: Ask = (job) => {
    const run = this.#slots(() => this.#run(job));
    this.#runs.push(run);
    return run;
  };

  /** A review can fail while some of its runs go on, and their folders must outlast them. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#runs);
  }

  async #run<Answer>(job: ModelJob<Answer>) {
    const { checkout, scratch, signal, onStart } = this.place;
    signal.throwIfAborted();
    onStart?.(job.role);
    let counted = 0;
    const onUsage = ({ cost }: { cost: number }) => {
      this.cost += cost - counted;
      counted = cost;
    };
    return inScratchDir(scratch, async (dir) =>
      this.#claude.run(await layOut(job, checkout, dir), { signal, onUsage }),
    );
  }
}
