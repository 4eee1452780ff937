import type { PullRef } from "../base/refs.ts";
import { type Database, pullOf, THIS_PULL } from "./database.ts";

/** A command accepted, a comment answered, a post sent, missed or made, a fix begun, or a commit made for a CI failure. */
export type Deed = `${"accepted" | "sending" | "missed" | "answered" | "posted" | "fixing" | "made-for-ci"}:${string}`;

/** What the bot itself did. Unlike the markers in its comments, nobody on the forge can edit or delete these. */
export class Receipts {
  constructor(private readonly db: Database) {}

  add(ref: PullRef, deed: Deed): void {
    this.db.run("INSERT OR IGNORE INTO receipts VALUES (@repo, @number, @deed, @at)", {
      ...pullOf(ref),
      deed,
      at: Date.now(),
    });
  }

  remove(ref: PullRef, deed: Deed): void {
    this.db.run(`DELETE FROM receipts WHERE ${THIS_PULL} AND deed = @deed`, { ...pullOf(ref), deed });
  }

  /** When the deed was first added, which is now if it never was. */
  establish(ref: PullRef, deed: Deed): number {
    this.add(ref, deed);
    const sql = `SELECT at FROM receipts WHERE ${THIS_PULL} AND deed = @deed`;
    return this.db.get<{ at: number }>(sql, { ...pullOf(ref), deed })?.at ?? Date.now();
  }

  of(ref: PullRef): Set<Deed> {
    const rows = this.db.all<{ deed: Deed }>(`SELECT deed FROM receipts WHERE ${THIS_PULL}`, pullOf(ref));
    return new Set(rows.map(({ deed }) => deed));
  }
}
