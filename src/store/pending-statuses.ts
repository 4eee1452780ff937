import type { PullRef } from "../base/refs.ts";
import { type Database, pullOf, THIS_PULL } from "./database.ts";

interface Pending {
  head: string;
  context: string;
}

/** The commit statuses that the bot set to pending, and so still has to finish. */
export class PendingStatuses {
  constructor(private readonly db: Database) {}

  add(ref: PullRef, { head, context }: Pending): void {
    this.db.run("INSERT OR IGNORE INTO pending_statuses VALUES (@repo, @number, @head, @context)", {
      ...pullOf(ref),
      head,
      context,
    });
  }

  of(ref: PullRef): Pending[] {
    return this.db.all(`SELECT head, context FROM pending_statuses WHERE ${THIS_PULL}`, pullOf(ref));
  }

  remove(ref: PullRef, { head, context }: Pending): void {
    this.db.run(`DELETE FROM pending_statuses WHERE ${THIS_PULL} AND head = @head AND context = @context`, {
      ...pullOf(ref),
      head,
      context,
    });
  }
}
