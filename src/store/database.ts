import Sqlite from "better-sqlite3";
import { Fault } from "../base/fault.ts";
import type { PullRef } from "../base/refs.ts";
import { MIGRATIONS } from "./migrations.ts";

type Parameters = Record<string, string | number | null>;

/** The named parameters of `THIS_PULL`. */
export const pullOf = ({ repo, number }: PullRef) => ({ repo: repo.id, number });
export const THIS_PULL = "repo = @repo AND number = @number";

export class Database {
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  /** A reader neither creates nor migrates the file, which a server of another release may be using. */
  constructor(path: string, { readonly = false } = {}) {
    let version: number;
    try {
      this.#sqlite = new Sqlite(path, { readonly });
      version = readonly ? this.#version() : this.#upgrade();
    } catch (error) {
      const remedy = "Check DATA_DIR and its permissions, or restore a backup";
      throw new Fault("input", `The database ${path} cannot be opened: ${Fault.from(error).message}. ${remedy}`);
    }
    if (version === MIGRATIONS.length) return;
    this.close();
    const schemas = `(schema ${version}; this one knows ${MIGRATIONS.length})`;
    throw new Fault(
      "input",
      version > MIGRATIONS.length
        ? `The database ${path} is from a newer release ${schemas}. Run that release, or restore a backup from before the upgrade`
        : `The database ${path} is from an older release ${schemas}. Start this release's server once to upgrade it`,
    );
  }

  get<Row>(sql: string, parameters: Parameters = {}): Row | undefined {
    return this.#prepare(sql).get(parameters) as Row | undefined;
  }

  all<Row>(sql: string, parameters: Parameters = {}): Row[] {
    return this.#prepare(sql).all(parameters) as Row[];
  }

  run(sql: string, parameters: Parameters = {}): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#prepare(sql).run(parameters);
    return { changes, id: Number(lastInsertRowid) };
  }

  transaction<T>(work: () => T): T {
    return this.#sqlite.transaction(work).immediate();
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepare(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #version(): number {
    return Number(this.#sqlite.pragma("user_version", { simple: true }));
  }

  #upgrade(): number {
    this.#sqlite.pragma("journal_mode = WAL");
    // Survives a killed process. What a power cut takes from the end, the sweep finds again.
    this.#sqlite.pragma("synchronous = NORMAL");
    return this.transaction(() => {
      for (const migration of MIGRATIONS.slice(this.#version())) {
        this.#sqlite.exec(migration);
        this.#sqlite.pragma(`user_version = ${this.#version() + 1}`);
      }
      return this.#version();
    });
  }
}
