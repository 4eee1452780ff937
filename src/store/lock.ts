import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Fault } from "../base/fault.ts";

/** A connection that is garbage-collected closes, and would give up its lock. */
const held = new Set<Sqlite.Database>();

/** Claims a data directory. An open transaction holds a lock that the system gives up when the process dies. */
export function lockDataDir(dir: string): { release(): void } {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const lock = new Sqlite(join(dir, "server.lock"), { timeout: 0 });
    lock.exec("BEGIN EXCLUSIVE");
    held.add(lock);
    return { release: () => held.delete(lock.close()) };
  } catch (error) {
    throw new Fault(
      "input",
      error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY"
        ? `Another server is using ${dir}. Stop it, or give this one its own DATA_DIR`
        : `DATA_DIR ${dir} cannot be written: ${Fault.from(error).message}. Check its owner and its mount`,
    );
  }
}
