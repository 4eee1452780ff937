/** @jsxImportSource hono/jsx */
import type { Problem } from "../../base/health.ts";
import type { Redact } from "../../base/secrets.ts";
import { dollars, plural } from "../../base/text.ts";
import { duration } from "../../base/time.ts";
import type { PullLabel, Run, Waiting } from "../../store/reports.ts";
import { Badge, When } from "./parts.tsx";
import { PullRow } from "./pulls.tsx";

const ACTIVITIES: Record<string, string> = { find: "reviewing", verify: "verifying", reply: "replying", fix: "fixing" };

export function Problems({ problems, redact }: { problems: Problem[]; redact: Redact }) {
  if (problems.length === 0) return null;
  return (
    <section class="problems" aria-label="Broken links">
      {problems.map(({ link, message, halting, since }) => (
        <p class={`notice ${halting ? "bad" : "warn"}`}>
          <strong>{link}:</strong> {redact(message)}{" "}
          <span class="muted">
            {halting && "No review gets through. "}First seen <When at={since} />.
          </span>
        </p>
      ))}
    </section>
  );
}

export const RunningRow = ({ run }: { run: PullLabel & Run }) => (
  <PullRow pull={run} note={`${plural(run.turns, "turn")} · ${dollars(run.cost)}`}>
    <span class="muted">for {duration(Date.now() - run.at)}</span>
    <Badge word={ACTIVITIES[run.role] ?? run.role} tone="info live" />
  </PullRow>
);

export function whyWaiting({ reason, failures }: Pick<Waiting, "reason" | "failures">, redact: Redact): string {
  return redact(reason ?? "in line to be read") + (failures > 0 ? ` (${plural(failures, "failure")} so far)` : "");
}

export const NextLook = ({ dueAt }: Pick<Waiting, "dueAt">) =>
  dueAt !== null && dueAt > Date.now() ? (
    <span class="muted">
      next look <When at={dueAt} />
    </span>
  ) : null;

export const WaitingRow = ({ due, redact }: { due: Waiting; redact: Redact }) => (
  <PullRow pull={due} note={whyWaiting(due, redact)}>
    <NextLook dueAt={due.dueAt} />
    {due.failures > 0 ? <Badge word="retrying" tone="warn" /> : <Badge word="waiting" />}
  </PullRow>
);
