import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Json } from "./account.ts";
import { Changes } from "./waiting.ts";

/** A message, a pattern for the raw line, some fields, or a test. */
export type LogMatch = string | RegExp | Record<string, unknown> | ((line: Json) => boolean);

function fits(match: LogMatch, line: Json): boolean {
  if (typeof match === "string") return line.msg === match;
  if (match instanceof RegExp) return match.test(JSON.stringify(line));
  return typeof match === "function" ? match(line) : Bun.deepMatch(match, line);
}

/** All that a server printed, over its restarts. A line that is not JSON becomes `{ text }`. */
export class ServerLog {
  readonly lines: Json[] = [];
  readonly changes = new Changes();
  readonly listeners: ((line: Json) => unknown)[] = [];

  get text(): string {
    return this.lines.map(render).join("\n");
  }

  tail(count = 40): string {
    return this.lines.slice(-count).map(render).join("\n");
  }

  matching(match: LogMatch, since = 0): Json[] {
    return this.lines.slice(since).filter((line) => fits(match, line));
  }

  async follow(output: ReadableStream): Promise<void> {
    for await (const text of createInterface({ input: Readable.from(output) })) {
      const line = parse(text);
      this.lines.push(line);
      for (const listener of this.listeners) listener(line);
      this.changes.announce();
    }
  }
}

const render = (line: Json): string =>
  line.msg === undefined && line.text !== undefined ? line.text : JSON.stringify(line);

function parse(text: string): Json {
  try {
    return text.startsWith("{") ? JSON.parse(text) : { text };
  } catch {
    return { text };
  }
}
