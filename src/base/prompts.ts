import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A file of prompts/, with each `{{name}}` filled in from `values`, or else with the prompt of that name. */
export function readPrompt(name: string, values: Record<string, string | number> = {}): string {
  return readFileSync(join(import.meta.dir, "../../prompts", `${name}.md`), "utf8")
    .trim()
    .replace(/\{\{([\w/-]+)\}\}/g, (_, key: string) => String(values[key] ?? readPrompt(key, values)));
}
