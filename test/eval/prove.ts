import { join } from "node:path";
import { MINUTE } from "../../src/base/time.ts";
import type { Files, WrittenCase } from "./case.ts";

const COMMAND_NOT_FOUND = 127;
const TOOLCHAIN_VARIABLE = /^(PATH|HOME|TMPDIR|JAVA_HOME|(RUSTUP|CARGO)_\w+|GO(ROOT|PATH|CACHE|FLAGS|TOOLCHAIN))$/;

export interface Proof {
  outcome: "proved" | "not run" | "failed";
  detail: string;
}

/** The proof passes before the last commit. After it, it prints `BUG:` and fails exactly when a blocker is expected. */
export async function prove({ base, change, push, proof, expected }: WrittenCase, dir: string): Promise<Proof> {
  if (!proof) return { outcome: "not run", detail: "it has no proof" };
  const before = await run(proof.run, { ...base, ...(push && change), ...proof.files }, join(dir, "before"));
  if (before.exitCode === COMMAND_NOT_FOUND) return { outcome: "not run", detail: before.output };
  if (before.exitCode !== 0) return { outcome: "failed", detail: `it fails before the change: ${before.output}` };

  const after = await run(proof.run, { ...base, ...change, ...push, ...proof.files }, join(dir, "after"));
  if (!expected.some(({ severity }) => severity === "blocking")) {
    return after.exitCode === 0
      ? { outcome: "proved", detail: "it passes before and after" }
      : { outcome: "failed", detail: `it fails after a harmless change: ${after.output}` };
  }
  const bug = after.exitCode !== 0 && after.output.match(/BUG:.*/)?.[0];
  return bug ? { outcome: "proved", detail: bug } : { outcome: "failed", detail: `it shows no bug: ${after.output}` };
}

async function run(command: string, files: Files, dir: string) {
  for (const [path, text] of Object.entries(files)) if (text !== null) await Bun.write(join(dir, path), text);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => TOOLCHAIN_VARIABLE.test(name)));
  const child = Bun.spawn(["sh", "-c", `exec 2>&1; ${command}`], { cwd: dir, env, timeout: 5 * MINUTE });
  return { output: (await child.stdout.text()).trim(), exitCode: await child.exited };
}
