import type { Database } from "./database.ts";

const MAX_RECALLED = 10;
const MAX_QUERY_WORDS = 300;

/** Words that prose and code share without meaning anything by it. */
const FILLER = new Set(
  `the and for not are but was has had can may its our you any all one new use get set let var def src lib
   this that with from have will when then than they them there here into only also must should would could does
   never always about what which const function return import export class else true false null none self`.split(/\s+/),
);

export interface Entry {
  id: number;
  /** The file of a declined finding. A rule has none. */
  path: string | null;
  text: string;
  reason: string | null;
  author: string;
  url: string;
  at: number;
}

const COLUMNS = "id, path, text, reason, author, url, at";

/** `parseHeader` and `parse_header` both give `parse` and `header`. */
const wordsOf = (text: string) =>
  (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/\p{L}{3,}/gu) ?? []
  ).filter((word) => !FILLER.has(word));

/** What each repository's people have settled. */
export class Memory {
  constructor(private readonly db: Database) {}

  /** One source makes one entry, for ever: a forgotten entry is not learnt again. Returns the entry's id. */
  add(repo: number, source: string, entry: Omit<Entry, "id" | "at">): number {
    return this.db.transaction(() => {
      const known = this.db.get<Entry>("SELECT id FROM memory WHERE repo = @repo AND source = @source", {
        repo,
        source,
      });
      if (known) return known.id;
      const { id } = this.db.run(
        `INSERT INTO memory (repo, source, path, text, reason, author, url, at)
         VALUES (@repo, @source, @path, @text, @reason, @author, @url, @at)`,
        { repo, source, ...entry, at: Date.now() },
      );
      const words = wordsOf(`${entry.text} ${entry.reason ?? ""}`).join(" ");
      this.db.run("INSERT INTO memory_words (rowid, words) VALUES (@id, @words)", { id, words });
      return id;
    });
  }

  /** Says whether the repository ever had this entry. */
  forget(repo: number, id: number): boolean {
    return this.db.run("UPDATE memory SET forgotten = 1 WHERE repo = @repo AND id = @id", { repo, id }).changes > 0;
  }

  list(repo: number): Entry[] {
    return this.db.all(`SELECT ${COLUMNS} FROM memory WHERE repo = @repo AND NOT forgotten ORDER BY id`, { repo });
  }

  /** The few entries on these files, and then those that share the most telling words with the text. */
  recall(repo: number, paths: string[], text: string): Entry[] {
    const byFrequency = [...Map.groupBy(wordsOf(text), (word) => word)].sort(([, a], [, b]) => b.length - a.length);
    const query =
      byFrequency
        .slice(0, MAX_QUERY_WORDS)
        .map(([word]) => `"${word}"`)
        .join(" OR ") || '""';
    return this.db.all(
      `WITH matches AS MATERIALIZED (SELECT rowid AS id, rank FROM memory_words WHERE memory_words MATCH @query)
       SELECT ${COLUMNS} FROM (
         SELECT *, coalesce(path IN (SELECT value FROM json_each(@paths)), 0) AS onFile
         FROM memory LEFT JOIN matches USING (id) WHERE repo = @repo AND NOT forgotten
       ) WHERE onFile OR rank IS NOT NULL ORDER BY onFile DESC, rank NULLS LAST, id DESC LIMIT ${MAX_RECALLED}`,
      { repo, query, paths: JSON.stringify(paths) },
    );
  }
}
