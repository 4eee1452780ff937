import type { PullRef } from "../base/refs.ts";
import { type Database, pullOf, THIS_PULL } from "./database.ts";

export interface PullRecord {
  title: string;
  url: string;
  head: string;
  state: "open" | "closed" | "merged";
  verdict: string | null;
}

export interface FindingRecord {
  id: string;
  head: string;
  path: string;
  line: number;
  severity: string;
  title: string;
  /** `dropped` was never posted, and `why` gives the reason. */
  fate: "open" | "fixed" | "withdrawn" | "resolved" | "dropped";
  why?: string;
}

const DATED_TABLES = [
  "answers",
  "receipts",
  "pulls",
  "decisions",
  "runs",
  "grants",
  "reviews",
  "findings",
  "rehearsals",
];

/** What was decided and found on each pull request, for people to look up. */
export class History {
  constructor(private readonly db: Database) {}

  notePull(ref: PullRef, pull: PullRecord): void {
    this.db.run(
      `INSERT INTO pulls VALUES (@repo, @number, @title, @url, @head, @state, @verdict, @at)
       ON CONFLICT DO UPDATE SET title = @title, url = @url, head = @head, state = @state, verdict = @verdict, at = @at`,
      { ...pullOf(ref), ...pull, at: Date.now() },
    );
  }

  openPullsAt(repo: number, head: string): number[] {
    const sql = "SELECT number FROM pulls WHERE repo = @repo AND head = @head AND state = 'open'";
    return this.db.all<{ number: number }>(sql, { repo, head }).map(({ number }) => number);
  }

  /** Says whether this is news: the same decision twice in a row is stored once. */
  noteDecision(ref: PullRef, head: string, text: string): boolean {
    const last = this.lastDecision(ref);
    if (last?.head === head && last.text === text) return false;
    this.db.run("INSERT INTO decisions (repo, number, head, text, at) VALUES (@repo, @number, @head, @text, @at)", {
      ...pullOf(ref),
      head,
      text,
      at: Date.now(),
    });
    return true;
  }

  lastDecision(ref: PullRef): { head: string; text: string } | undefined {
    return this.db.get(`SELECT head, text FROM decisions WHERE ${THIS_PULL} ORDER BY id DESC LIMIT 1`, pullOf(ref));
  }

  noteReview(ref: PullRef, review: { round: number; head: string; verdict: string; at: number }): void {
    this.db.run("INSERT OR REPLACE INTO reviews VALUES (@repo, @number, @round, @head, @verdict, @at)", {
      ...pullOf(ref),
      ...review,
    });
  }

  noteFindings(ref: PullRef, findings: FindingRecord[]): void {
    for (const { id, head, path, line, severity, title, fate, why = null } of findings) {
      this.db.run(
        `INSERT INTO findings VALUES (@repo, @number, @id, @head, @path, @line, @severity, @title, @fate, @why, @at)
         ON CONFLICT DO UPDATE SET fate = @fate, why = @why WHERE fate != @fate AND @fate != 'dropped'`,
        { ...pullOf(ref), id, head, path, line, severity, title, fate, why, at: Date.now() },
      );
    }
  }

  /** The findings that this bot itself saw fixed or withdrawn. */
  settled(ref: PullRef): Map<string, "fixed" | "withdrawn"> {
    const sql = `SELECT id, fate FROM findings WHERE ${THIS_PULL} AND fate IN ('fixed', 'withdrawn')`;
    const rows = this.db.all<{ id: string; fate: "fixed" | "withdrawn" }>(sql, pullOf(ref));
    return new Map(rows.map(({ id, fate }) => [id, fate]));
  }

  forgetBefore(time: number): void {
    for (const table of DATED_TABLES) this.db.run(`DELETE FROM ${table} WHERE at < @time`, { time });
  }
}
