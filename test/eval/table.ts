import { dollars, oneLine } from "../../src/base/text.ts";
import { duration, SECOND } from "../../src/base/time.ts";
import { count, type summarise, type Trial } from "./score.ts";

type Summary = ReturnType<typeof summarise>;

const percent = ({ count, of }: Summary["recall"]) =>
  of === 0 ? "-" : `${Math.round((100 * count) / of)}% (${count}/${of})`;

const ROWS: Record<string, (summary: Summary) => string> = {
  Recall: ({ recall }) => percent(recall),
  Precision: ({ precision }) => percent(precision),
  "False alarms": ({ falseAlarms }) => percent(falseAlarms),
  "Line accuracy": ({ lineAccuracy }) => percent(lineAccuracy),
  "Right severity": ({ severity }) => percent(severity),
  "Earlier findings": ({ earlier }) => percent(earlier),
  "Failed runs": ({ failed }) => percent(failed),
  "Cost in all": ({ cost }) => dollars(cost),
  "Cost a case": ({ cost, failed }) => dollars(cost / failed.of),
  "Time a case": ({ seconds, failed }) => duration((seconds * SECOND) / failed.of),
};

export function table(columns: { depth: string; summary: Summary }[]): string {
  const rows = [
    ["", ...columns.map(({ depth }) => depth)],
    ...Object.entries(ROWS).map(([name, cell]) => [name, ...columns.map(({ summary }) => cell(summary))]),
  ];
  return rows.map((cells) => cells.reduce((line, cell) => line + cell.padEnd(18), "").trimEnd()).join("\n");
}

/** One line for the case, and one for each finding that matched nothing, for a person to judge. */
export function describeTrial(trial: Trial): string {
  const { name, kind, expected, findings, error, cost } = trial;
  if (error) return `${name} (${kind}): failed: ${oneLine(error)}`;
  const noise = findings.filter(({ counts }) => counts === "noise");
  return [
    `${name} (${kind}): found ${count(trial, "exact", "near")} of ${expected}, ${noise.length} other, ${dollars(cost)}`,
    ...noise.map(({ severity, path, line, title }) => `    ${severity} ${path}:${line} ${title}`),
  ].join("\n");
}
