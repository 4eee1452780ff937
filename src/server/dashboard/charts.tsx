/** @jsxImportSource hono/jsx */
import { sum } from "./figures.ts";

// Positions are percentages of an SVG that has no viewBox, so a chart fills any width and its text keeps its size.

interface Series {
  name: string;
  tone: string;
  values: number[];
}

interface DayChartProps {
  label: string;
  days: number[];
  series: Series[];
  format(value: number): string;
  budget?: number;
}

const BAR_SHARE = 0.7;
const DAYS_PER_TICK = 7;

const position = (share: number) => `${(share * 100).toFixed(2)}%`;

const dayName = (time: number) =>
  new Date(time).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/** A round number that holds the value and has a whole half. */
function scaleFor(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return ([2, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

/** One stacked bar a day. */
export function DayChart({ label, days, series, format, budget = 0 }: DayChartProps) {
  const stacks = days.map((_, day) =>
    series.map(({ name, tone, values }) => ({ name, tone, value: values[day] ?? 0 })),
  );
  const heightOf = (stack: { value: number }[]) => sum(stack.map(({ value }) => value));
  const top = scaleFor(Math.max(budget, ...stacks.map(heightOf)));
  const y = (value: number) => position(1 - value / top);
  const x = (day: number) => position(day / days.length);

  return (
    <figure>
      <svg class="chart" role="img" aria-label={label}>
        {[0, top / 2, top].map((value) => (
          <g class="axis">
            <line x2="100%" y1={y(value)} y2={y(value)} />
            <text y={y(value)} dx="-8" dy="4" text-anchor="end">
              {format(value).replace(/\.00$/, "")}
            </text>
          </g>
        ))}
        {days.map((start, day) => {
          const stack = stacks[day]?.filter(({ value }) => value > 0) ?? [];
          const amounts = stack.map(({ name, value }) => `${format(value)} ${name}`);
          return (
            <g class="day">
              <title>{`${dayName(start)}: ${amounts.join(", ") || "none"}`}</title>
              <rect class="column" x={x(day)} width={x(1)} height="100%" />
              {stack.map(({ tone, value }, index) => (
                <rect
                  class={tone}
                  x={x(day + (1 - BAR_SHARE) / 2)}
                  width={x(BAR_SHARE)}
                  y={y(heightOf(stack.slice(0, index + 1)))}
                  height={position(value / top)}
                />
              ))}
              {(days.length - 1 - day) % DAYS_PER_TICK === 0 && (
                <text x={x(day + 0.5)} y="100%" dy="18" text-anchor="middle">
                  {day === days.length - 1 ? "Today" : dayName(start)}
                </text>
              )}
            </g>
          );
        })}
        {budget > 0 && <line class="budget" x2="100%" y1={y(budget)} y2={y(budget)} />}
      </svg>
      <figcaption>
        {series.map(({ name, tone }) => (
          <span class={`key ${tone}`}>{name}</span>
        ))}
        {budget > 0 && <span class="key budget">{format(budget)} daily budget</span>}
      </figcaption>
    </figure>
  );
}

/** Shares of a whole, side by side. */
export const ShareBar = ({ label, parts }: { label: string; parts: { tone: string; share: number }[] }) => (
  <svg class="shares" role="img" aria-label={label}>
    {parts.map(({ tone, share }, index) => (
      <rect
        class={tone}
        x={position(sum(parts.slice(0, index).map((part) => part.share)))}
        width={position(share)}
        height="100%"
      />
    ))}
  </svg>
);
