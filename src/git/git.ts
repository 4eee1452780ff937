import { dirname } from "node:path";
import { type SimpleGit, simpleGit } from "simple-git";
import { Fault } from "../base/fault.ts";
import type { Environment } from "../base/settings.ts";
import { oneLine, truncate } from "../base/text.ts";
import { MINUTE } from "../base/time.ts";

/** Keeps the machine's own git configuration, with its filters, hooks and helpers, away from untrusted content. */
export const isolatedEnv = (): Environment => ({
  PATH: process.env.PATH,
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_TERMINAL_PROMPT: "0",
});

interface RunOptions {
  input?: string;
  env?: Environment;
  /** Exit codes besides 0 that are an answer and not a failure. */
  answers?: number[];
  /** Stops the command with this fault once it has printed more. */
  limit?: { bytes: number; fault: Fault };
}

export const gitFault = (command: string | undefined, stderr: string) =>
  new Fault("git", `git ${command} failed: ${truncate(oneLine(stderr), 400)}`);

/** Local git commands. simple-git waits 50 ms after a silent one, so the busy paths use commands that print. */
export class Git {
  constructor(
    readonly dir: string,
    // The ceiling stops git from taking an enclosing repository for a damaged mirror.
    private readonly env: Environment = { ...isolatedEnv(), GIT_CEILING_DIRECTORIES: dirname(dir) },
    /** Ends every command, at shutdown. */
    readonly signal?: AbortSignal,
  ) {}

  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).stdout;
  }

  async line(args: string[], options?: RunOptions): Promise<string> {
    return (await this.text(args, options)).trim();
  }

  async run(args: string[], options: RunOptions = {}): Promise<{ stdout: string; exitCode: number }> {
    const { result, exitCode } = await this.#call(args[0], options, (git) => git.raw(args));
    return { stdout: result, exitCode };
  }

  /** `raw()` would corrupt binary data. */
  async catFile(args: string[], input: string): Promise<Buffer> {
    return (await this.#call("cat-file", { input }, (git) => git.binaryCatFile(args))).result;
  }

  async #call<T>(command: string | undefined, options: RunOptions, task: (git: SimpleGit) => Promise<T>) {
    const { input, answers = [], limit } = options;
    const env = { ...this.env, ...options.env };
    const cancel = new AbortController();
    let exitCode = 0;
    let printed = 0;
    const stop = () => cancel.abort();
    this.signal?.throwIfAborted();
    this.signal?.addEventListener("abort", stop);
    try {
      const git = simpleGit({
        baseDir: this.dir,
        allowEnvironment: Object.keys(env),
        allowConfig: ["diff.default.binary"],
        abort: cancel.signal,
        timeout: { block: 5 * MINUTE },
        input: () => input,
        // Left alone, simple-git takes a failure without words on stderr for a success.
        errors(error, outcome) {
          exitCode = outcome.exitCode;
          if (answers.includes(exitCode)) return undefined;
          return error ?? (exitCode === 0 ? undefined : new Error(`exit code ${exitCode}`));
        },
      })
        .env(env)
        .outputHandler((_, stdout) =>
          stdout.on("data", (chunk: Buffer) => {
            printed += chunk.length;
            if (limit && printed > limit.bytes) cancel.abort();
          }),
        );
      const result = await task(git);
      cancel.signal.throwIfAborted();
      return { result, exitCode };
    } catch (error) {
      throw limit && printed > limit.bytes ? limit.fault : gitFault(command, Fault.from(error).message);
    } finally {
      this.signal?.removeEventListener("abort", stop);
    }
  }
}
