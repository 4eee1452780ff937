import { setTimeout as sleep } from "node:timers/promises";
import { Fault } from "../base/fault.ts";
import { type PullRef, pullKey } from "../base/refs.ts";
import { backoff, SECOND } from "../base/time.ts";
import type { Pull } from "../forge/schemas.ts";
import type { Bot, Pass } from "./bot.ts";
import { ifAllowedToComment } from "./signals/notices.ts";

const MAX_ATTEMPTS = 5;

/** Posts a task's result, in a later pass than the one that started it. */
export type Publish = (pass: Pass) => Promise<void>;

/** Work that takes too long for a pass. It runs in the background, and posts nothing until a pass lets it. */
export interface Task {
  /** The same for as long as the same work is owed. */
  key: string;
  doing: string;
  /** Set for work that a push makes worthless. */
  head?: string;
  run(signal: AbortSignal): Promise<Publish>;
  /** Says that the work has failed for good. */
  giveUp(pass: Pass, fault: Fault): Promise<void>;
}

/** Why a task is not done, and when to look again. Without `at`, something else will bring the next pass. */
export interface Wait {
  reason: string;
  at?: number;
  /** Work is under way, or about to be tried again. */
  active: boolean;
  /** A budget, a limit or a broken link stands in the way. */
  obstacle?: Fault;
}

interface Progress {
  head?: string;
  cancel: AbortController;
  running: boolean;
  publish?: Publish;
  published?: boolean;
  fault?: Fault;
  attempts: number;
  retryAt: number;
}

interface Desk {
  tasks: Map<string, Progress>;
  /** After a cancel more pushes are likely, so the next review holds back until then. */
  quietUntil: number;
}

/** The background work on all pull requests. Each pass says what is owed, and whatever else is running is cancelled. */
export class Tasks {
  readonly #desks = new Map<string, Desk>();
  readonly #running = new Set<Promise<void>>();
  #stopped = false;

  constructor(
    private readonly bot: Bot,
    private readonly wake: (ref: PullRef) => void,
  ) {}

  /** Needs the pull request alone, so that a model process ends before the rest is even read. */
  cancelStale(pull: Pull): void {
    this.#cancel(pull, (_, { head }) => head !== undefined && (head !== pull.head || !pull.open));
  }

  keepOnly(ref: PullRef, owed: Task[]): void {
    const keys = owed.map(({ key }) => key);
    this.#cancel(ref, (key) => !keys.includes(key));
    this.bot.store.answers.keepOnly(ref, keys);
    if (keys.length === 0) this.#desks.delete(pullKey(ref));
  }

  /** Takes a task one step further: starts it, posts its result, or says what it waits for. */
  async advance(pass: Pass, task: Task): Promise<Wait | undefined> {
    const desk = this.#desks.get(pullKey(pass.now.pull)) ?? { tasks: new Map<string, Progress>(), quietUntil: 0 };
    const progress = desk.tasks.get(task.key) ?? {
      head: task.head,
      cancel: new AbortController(),
      running: false,
      attempts: 0,
      retryAt: 0,
    };
    this.#desks.set(pullKey(pass.now.pull), desk);
    desk.tasks.set(task.key, progress);

    const busy = { reason: task.doing, active: true };
    const { fault, publish } = progress;
    if (progress.published) return undefined;
    if (progress.running) return busy;
    const obstacle = fault?.handling === "wait" && !publish ? this.bot.models.obstacle(pass.now.pull) : undefined;
    if (obstacle) return { reason: `waiting: ${obstacle.message}`, at: obstacle.until, active: false, obstacle };
    if (Date.now() < progress.retryAt) return retrying(progress);

    if (publish || isHopeless(progress)) {
      // A post changes what the next one has to say, so each gets a fresh reading.
      return pass.voice.spoke ? busy : this.#finish(pass, task, progress);
    }
    this.#start(pass, task, progress, task.head ? desk.quietUntil - Date.now() : 0);
    return busy;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const { tasks } of this.#desks.values()) for (const { cancel } of tasks.values()) cancel.abort();
    await Promise.all(this.#running);
  }

  #cancel(ref: PullRef, unwanted: (key: string, progress: Progress) => boolean): void {
    const desk = this.#desks.get(pullKey(ref));
    if (!desk) return;
    for (const [key, progress] of desk.tasks) {
      if (!unwanted(key, progress)) continue;
      desk.tasks.delete(key);
      progress.cancel.abort();
      if (progress.head && progress.running) desk.quietUntil = Date.now() + this.bot.settings.QUIET_SECONDS * SECOND;
    }
  }

  #start({ now, log }: Pass, task: Task, progress: Progress, delay: number): void {
    if (this.#stopped) return;
    const { signal } = progress.cancel;
    const work = async () => {
      try {
        if (delay > 0) await sleep(delay, undefined, { signal });
        progress.publish = await task.run(signal);
        progress.attempts = 0;
      } catch (error) {
        if (signal.aborted) log.info({ task: task.doing }, "Cancelled");
        else this.#noteFailure(log, task, progress, error);
      }
      progress.running = false;
      this.#running.delete(running);
      if (!signal.aborted) this.wake(now.pull);
    };
    progress.running = true;
    progress.fault = undefined;
    const running = Promise.resolve().then(work);
    this.#running.add(running);
  }

  /** A result is always offered to the forge once more before a failure is, since it is paid for. */
  async #finish(pass: Pass, task: Task, progress: Progress): Promise<Wait | undefined> {
    try {
      await progress.publish?.(pass);
      if (progress.publish) progress.fault = undefined;
    } catch (error) {
      this.#noteFailure(pass.log, task, progress, error);
      if (!isHopeless(progress)) return retrying(progress);
    }
    const { fault } = progress;
    if (fault) await ifAllowedToComment(pass, () => task.giveUp(pass, fault));
    progress.published = true;
    return undefined;
  }

  #noteFailure(log: Pass["log"], task: Task, progress: Progress, error: unknown): void {
    const fault = Fault.from(error);
    const stack = fault.kind === "internal" && error instanceof Error ? error.stack : undefined;
    log.warn({ task: task.doing, kind: fault.kind, cause: fault.message, stack }, "A task failed");
    progress.fault = fault;
    if (fault.handling !== "wait") progress.attempts++;
    const pause = backoff(Math.max(1, progress.attempts), this.bot.settings.RETRY_SECONDS * SECOND);
    const pauses = fault.kind === "forge-credential" || (fault.handling !== "wait" && !isHopeless(progress));
    progress.retryAt = pauses ? Math.max(Date.now() + pause, fault.until ?? 0) : 0;
  }
}

const isHopeless = ({ fault, attempts }: Progress) => fault?.isFinal(attempts, MAX_ATTEMPTS) === true;

const retrying = ({ fault, retryAt }: Progress): Wait => ({
  reason: `retrying: ${fault?.message}`,
  at: retryAt,
  active: true,
});
