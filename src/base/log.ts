import pino from "pino";
import { type Redact, redactValues } from "./secrets.ts";

export type Log = pino.Logger;

export function createLog(level: string, redact: Redact, output: { write(line: string): unknown }): Log {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      // pino's own redaction goes by path, and a secret can turn up in any error text.
      hooks: { streamWrite: (line) => `${JSON.stringify(redactValues(JSON.parse(line), redact))}\n` },
    },
    output,
  );
}
