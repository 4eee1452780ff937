export type Redact = (text: string) => string;

export function redactor(secrets: (string | undefined)[]): Redact {
  const spellings = secrets
    .flatMap((secret) => (secret ? [secret, JSON.stringify(secret).slice(1, -1)] : []))
    .sort((a, b) => b.length - a.length);
  return (text) => spellings.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}

/** Redacts every string inside a JSON value, and leaves its keys alone. */
export function redactValues<T>(value: T, redact: Redact): T {
  return JSON.parse(JSON.stringify(value), (_, inner) => (typeof inner === "string" ? redact(inner) : inner));
}
