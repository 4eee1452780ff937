import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { z } from "zod";

const TEXT_LIST = "must be a list of texts; put quotes around an item that is not read as one";

/** One item needs no brackets. */
const listOf = (item: z.ZodType<string, string>) =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item, TEXT_LIST)).default([]);

const patterns = listOf(z.string(TEXT_LIST));
const logins = listOf(
  z
    .string(TEXT_LIST)
    .regex(/^@?[\w.-]+(\/[\w.-]+)?$/, "must be a list of logins, such as [ada, grace]")
    .transform((login) => login.replace("@", "").toLowerCase()),
);
const lowerCased = (value: unknown) => (typeof value === "string" ? value.toLowerCase() : value);

export const configSchema = z.strictObject({
  ignore: patterns,
  "max-nits": z.int("must be a whole number").min(0, "must not be negative").default(5),
  "skip-authors": logins,
  sensitive: patterns,
  "escalate-to": logins,
  related: listOf(z.string(TEXT_LIST).regex(/^[\w-][\w.-]*\/(?!\.+$)[\w.-]+$/, "must be a list of owner/name")),
  fix: z.preprocess(lowerCased, z.enum(["off", "ask", "auto"], "must be off, ask or auto")).default("off"),
  status: z.union([z.boolean(), z.stringbool()], "must be true or false").default(false),
});

/** `mistakes` names what is wrong, each with its line. With any, all values are the defaults. */
export type RepoConfig = z.infer<typeof configSchema> & { mistakes: string[] };

const withDefaults = (mistakes: string[] = []): RepoConfig => ({ ...configSchema.parse({}), mistakes });

interface Parts {
  /** Padded with blank lines, so that its line numbers are the file's. */
  frontMatter?: string;
  unclosedAt?: number;
  prose: string;
}

export function splitFrontMatter(file: string): Parts {
  const lines = file.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  const isRule = (line: string | undefined) => line?.trimEnd() === "---";
  const opening = lines.findIndex((line) => line.trim() !== "");
  if (!isRule(lines[opening])) return { prose: lines.join("\n").trim() };
  const closing = lines.findIndex((line, index) => index > opening && isRule(line));
  if (closing < 0) return { unclosedAt: opening + 1, prose: lines.join("\n").trim() };
  return {
    frontMatter: "\n".repeat(opening + 1) + lines.slice(opening + 1, closing).join("\n"),
    prose: lines
      .slice(closing + 1)
      .join("\n")
      .trim(),
  };
}

/** Reads the front matter of `REVIEW.md`. */
export function parseConfig(file: string | undefined): RepoConfig {
  if (file?.includes("\0")) return withDefaults(["line 1: the file is not UTF-8; save it as UTF-8"]);
  const { frontMatter, unclosedAt } = splitFrontMatter(file ?? "");
  if (unclosedAt)
    return withDefaults([`line ${unclosedAt}: the front matter is never closed; end it with a line of ---`]);
  if (!frontMatter) return withDefaults();

  const lineCounter = new LineCounter();
  const at = (offset = 0) => `line ${lineCounter.linePos(offset).line}`;
  const document = parseDocument(frontMatter, { lineCounter, prettyErrors: false, logLevel: "error" });
  // YAML reads `*.lock` as an alias, `!vendor/` as a tag, and refuses `@ada`.
  const bare = frontMatter.replace(/"[^"\n]*"|'[^'\n]*'|#.*/g, (skipped) => "_".repeat(skipped.length));
  const unquoted = /(?<=(?:^[ \t]*-|:)[ \t]+|\[(?:.*,)?[ \t]*)[*!@][^\s,\]]*/m.exec(bare);
  if (unquoted) return withDefaults([`${at(unquoted.index)}: put quotes around "${unquoted[0]}"`]);
  const [syntaxError] = [...document.errors, ...document.warnings];
  if (syntaxError) return withDefaults([`${at(syntaxError.pos[0])}: ${syntaxError.message}`]);
  if (document.contents === null) return withDefaults();
  if (!isMap(document.contents))
    return withDefaults([`${at(document.contents.range[0])}: expected lines of "key: value"`]);

  const mistakes: string[] = [];
  const values: Record<string, unknown> = {};
  for (const { key, value } of document.contents.items) {
    const name = String(isScalar(key) ? key.value : key).toLowerCase();
    const where = at(key?.range[0]);
    const schema = Object.entries(configSchema.shape).find(([known]) => known === name)?.[1];
    const given = value?.toJSON() ?? undefined;
    const issue = schema?.safeParse(given).error?.issues[0];
    if (!schema)
      mistakes.push(`${where}: "${name}" is not a key; the keys are ${Object.keys(configSchema.shape).join(", ")}`);
    else if (name in values) mistakes.push(`${where}: "${name}" is given twice`);
    else if (issue) mistakes.push(`${where}: "${name}" ${issue.message}`);
    values[name] = given;
  }
  return mistakes.length > 0 ? withDefaults(mistakes) : { ...configSchema.parse(values), mistakes };
}
