import type { RepoRef } from "../base/refs.ts";
import type { Database } from "./database.ts";

export interface KnownRepo extends RepoRef {
  /** 1 once a signed delivery has come from it. */
  delivered: number;
}

export class Repos {
  constructor(private readonly db: Database) {}

  note({ id, name }: RepoRef, { delivered = false } = {}): void {
    this.db.run(
      `INSERT INTO repos (id, name, delivered) VALUES (@id, @name, @delivered)
       ON CONFLICT DO UPDATE SET name = @name, delivered = max(delivered, @delivered)
       WHERE name != @name OR delivered < @delivered`,
      { id, name, delivered: Number(delivered) },
    );
  }

  /** Takes a repository that is gone out of the sweep. Its history stays. */
  stopSweeping({ id }: RepoRef): void {
    this.db.run("UPDATE repos SET delivered = 0 WHERE id = @id", { id });
  }

  all(): KnownRepo[] {
    return this.db.all("SELECT id, name, delivered FROM repos ORDER BY name");
  }

  /** A deleted repository can have had the same name, and a lower id. */
  named(name: string): KnownRepo | undefined {
    return this.db.get("SELECT id, name, delivered FROM repos WHERE name = @name COLLATE NOCASE ORDER BY id DESC", {
      name,
    });
  }
}
