import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { z } from "zod";
import { bullets, paragraphs } from "../base/text.ts";
import type { ModelTask } from "../claude/invocation.ts";
import type { Run } from "../claude/run.ts";
import { section } from "./prompt.ts";
import type { TextFile } from "./rules.ts";

export interface ModelJob<Answer> {
  role: "find" | "verify" | "reply" | "fix";
  /** Tells this job from the task's others, and changes whenever an answer's numbers would mean something else. */
  key: string;
  system: string;
  prompt: string;
  schema: z.ZodType<Answer>;
  documents: TextFile[];
}

/** Gets a job answered. Whoever provides it sees to checkouts, slots, budgets and cancelling. */
export type Ask = <Answer>(job: ModelJob<Answer>) => Promise<Run<Answer>>;

export interface Folder {
  name: string;
  dir: string;
}

/** Writes the base's documents into `dir`, and tells the model where everything is. */
export async function layOut<Answer>(
  job: ModelJob<Answer>,
  checkout: string,
  dir: string,
  related: Folder[] = [],
): Promise<ModelTask<Answer>> {
  const documents = job.documents.filter(({ path }) => resolve(dir, path).startsWith(`${resolve(dir)}/`));
  await Promise.all(documents.map(({ path, text }) => Bun.write(join(dir, path), text)));
  const folders = [
    ...(documents.length > 0 ? [{ name: "Project documents", dir }] : []),
    ...related.map(({ name, dir }) => ({ name: `Related repository ${name}`, dir })),
  ];
  return {
    system: job.system,
    prompt: paragraphs(
      job.prompt,
      section("Other folders", bullets(folders.map(({ name, dir }) => `${name}: ${dir}`))),
    ),
    schema: job.schema,
    checkout,
    folders: folders.map((folder) => folder.dir),
  };
}

export async function inScratchDir<T>(scratch: string, use: (dir: string) => Promise<T>): Promise<T> {
  await mkdir(scratch, { recursive: true });
  const dir = await mkdtemp(join(scratch, "work-"));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
