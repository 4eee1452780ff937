/** @jsxImportSource hono/jsx */
import { dollars } from "../../base/text.ts";
import type { FateCount } from "../../store/reports.ts";
import { DayChart, ShareBar } from "./charts.tsx";
import {
  costOf,
  countFate,
  countOf,
  DAYS_SHOWN,
  inRepo,
  OUTCOMES,
  type Period,
  percent,
  shareOf,
  sum,
  VERDICTS,
} from "./figures.ts";
import { Card, toneOf } from "./parts.tsx";

const MEANINGS = {
  fixed: "the author changed the code",
  withdrawn: "the bot took it back",
  ignored: "resolved, merged or closed without a fix",
};

export const FateBar = ({ fates }: { fates: FateCount[] }) => (
  <ShareBar
    label={OUTCOMES.map((fate) => `${countFate(fates, fate)} ${fate}`).join(", ")}
    parts={OUTCOMES.map((fate) => ({ tone: toneOf(fate), share: shareOf(fates, fate) ?? 0 }))}
  />
);

const Fates = ({ fates }: { fates: FateCount[] }) => (
  <Card
    title="What became of the findings"
    aside={`${countFate(fates, "open")} still open · ${countFate(fates, "dropped")} dropped before posting`}
  >
    <div class="fates">
      <FateBar fates={fates} />
      {OUTCOMES.map((fate) => (
        <p class="fate">
          <strong>{percent(shareOf(fates, fate))}</strong>{" "}
          <span class={`key ${toneOf(fate)}`}>
            {countFate(fates, fate)} {fate}
          </span>{" "}
          <span class="muted">{MEANINGS[fate]}</span>
        </p>
      ))}
    </div>
  </Card>
);

/** Of one repository, or of all. The budget is shared, so a repository's spending is drawn under the others'. */
export function Trends({ period, budget, repo }: { period: Period; budget: number; repo?: number }) {
  const days = period.days.map(({ start }) => start);
  const reviews = period.days.map((day) => inRepo(day.reviews, repo));
  const spent = period.days.map(({ spending }) => costOf(inRepo(spending, repo)));
  const elsewhere = period.days.map(({ spending }) => costOf(spending.filter((row) => row.repo !== repo)));

  return (
    <>
      <div class="pair">
        <Card title="Reviews" aside={`${countOf(reviews.flat())} in ${DAYS_SHOWN} days`}>
          <DayChart
            label="Reviews by day"
            days={days}
            format={String}
            series={VERDICTS.map((name) => ({
              name,
              tone: toneOf(name),
              values: reviews.map((rows) => countOf(rows.filter(({ verdict }) => verdict === name))),
            }))}
          />
        </Card>
        <Card title="Spending" aside={`${dollars(sum(spent))} in ${DAYS_SHOWN} days`}>
          <DayChart
            label="Spending by day"
            days={days}
            format={dollars}
            budget={budget}
            series={
              repo === undefined
                ? [{ name: "spent", tone: "accent", values: spent }]
                : [
                    { name: "here", tone: "accent", values: spent },
                    { name: "elsewhere", tone: "faint", values: elsewhere },
                  ]
            }
          />
        </Card>
      </div>
      <Fates fates={inRepo(period.fates, repo)} />
    </>
  );
}
