import { DAY, startOfUtcDay } from "../../base/time.ts";
import type { Fate, FateCount, Reports, ReviewCount, Spending } from "../../store/reports.ts";

export const DAYS_SHOWN = 30;

export const VERDICTS = ["looks-good", "nits", "incomplete", "blocking"];

/** The fates of a posted finding that say something about its worth. */
export const OUTCOMES = ["fixed", "withdrawn", "ignored"] as const satisfies Fate[];

interface Day {
  start: number;
  spending: Spending[];
  reviews: ReviewCount[];
}

/** The recent days, ending with today, and what became of the findings raised in them. */
export interface Period {
  days: Day[];
  fates: FateCount[];
}

export const periodStart = (now: number) => startOfUtcDay(now) - (DAYS_SHOWN - 1) * DAY;

export function readPeriod(reports: Reports, now: number): Period {
  const starts = Array.from({ length: DAYS_SHOWN }, (_, index) => periodStart(now) + index * DAY);
  return {
    days: starts.map((start) => ({ start, spending: reports.spendingOn(start), reviews: reports.reviewsOn(start) })),
    fates: reports.fatesSince(periodStart(now)),
  };
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const countOf = (rows: { count: number }[]) => sum(rows.map(({ count }) => count));

export const costOf = (rows: { cost: number }[]) => sum(rows.map(({ cost }) => cost));

/** Without a repository, all of them. */
export const inRepo = <Row extends { repo: number }>(rows: Row[], repo: number | undefined) =>
  repo === undefined ? rows : rows.filter((row) => row.repo === repo);

export const countFate = (fates: FateCount[], wanted: Fate) => countOf(fates.filter(({ fate }) => fate === wanted));

/** A finding that is still open, or was never posted, has no part in the shares. */
export function shareOf(fates: FateCount[], outcome: Fate): number | undefined {
  const settled = sum(OUTCOMES.map((fate) => countFate(fates, fate)));
  return settled > 0 ? countFate(fates, outcome) / settled : undefined;
}

export const percent = (share: number | undefined) => (share === undefined ? "–" : `${Math.round(share * 100)}%`);
