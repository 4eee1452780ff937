/** @jsxImportSource hono/jsx */
import type { Child, PropsWithChildren } from "hono/jsx";
import { DAY, duration, HOUR, MINUTE, utcMinute } from "../../base/time.ts";

const TONES: Record<string, string> = {
  "looks-good": "good",
  fixed: "good",
  answered: "good",
  nits: "info",
  nit: "info",
  running: "info",
  incomplete: "warn",
  partial: "warn",
  withdrawn: "warn",
  blocking: "bad",
  merged: "accent",
};

/** The class that colours a verdict, a severity, a fate or a state. */
export const toneOf = (word: string) => TONES[word] ?? "plain";

export const Badge = ({ word, tone = toneOf(word) }: { word: string; tone?: string }) => (
  <span class={`badge ${tone}`}>{word}</span>
);

export const Card = ({ title, aside, children }: PropsWithChildren<{ title: string; aside?: Child }>) => (
  <section class="card" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside && <span class="muted">{aside}</span>}
    </header>
    {children}
  </section>
);

export const Rows = ({ empty, children }: { empty: string; children: Child }) =>
  [children].flat().length > 0 ? <ul class="rows">{children}</ul> : <p class="empty">{empty}</p>;

export const Stat = ({ label, value, children }: PropsWithChildren<{ label: string; value: string | number }>) => (
  <div class="card stat">
    <dt>{label}</dt>
    <dd>
      <strong>{value}</strong> <span class="muted">{children}</span>
    </dd>
  </div>
);

/** A link out of the page. Any address but an http(s) one leaves plain text. */
export const Outside = ({ url, children }: PropsWithChildren<{ url: string }>) =>
  /^https?:\/\//i.test(url) ? (
    <a href={url} rel="noreferrer">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );

function roughly(span: number): string {
  if (span < MINUTE) return duration(span);
  if (span < HOUR) return `${Math.floor(span / MINUTE)} min`;
  return span < 2 * DAY ? `${Math.floor(span / HOUR)} h` : `${Math.floor(span / DAY)} days`;
}

export function When({ at }: { at: number }) {
  const ahead = at - Date.now();
  return (
    <time datetime={new Date(at).toISOString()} title={utcMinute(at)}>
      {ahead > 0 ? `in ${roughly(ahead)}` : `${roughly(-ahead)} ago`}
    </time>
  );
}
