import { parseEnv } from "node:util";
import { Fault } from "./fault.ts";
import { type Environment, readTextFile } from "./settings.ts";

const QUOTED_VALUE = /(?<=^[ \t\w.-]+)[=:][ \t]*("(?:\\.|[^"\\])*"|'[^']*')(?=[ \t]*(#|$))/gm;

export function readEnvFile(path: string): Environment {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new Fault("input", `${path} cannot be read: ${Fault.from(error).message}`);
  }
  if (text.includes("\0")) throw new Fault("input", `${path} is not UTF-8; save it as UTF-8`);
  checkLines(path, text);
  return Object.fromEntries(Object.entries(parseEnv(text)).map(([name, value]) => [name.toUpperCase(), value]));
}

/** `parseEnv` skips a line that it does not understand, and cuts a bare value at a `#` that Compose keeps. */
function checkLines(path: string, text: string): void {
  // No message quotes the line, which could hold a secret.
  const lines = text.replace(QUOTED_VALUE, (value) => `=quoted${value.replace(/[^\r\n]/g, "")}`).split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const value = line.match(/^\s*(?:export\s+)?[\w.-]+\s*(?:=|:\s)\s*(.*)$/)?.[1];
    const mistake =
      (value === undefined && "is not NAME=value; correct it, or start it with #") ||
      (/^["']/.test(value ?? "") && "has quotes that do not enclose its whole value; correct them") ||
      (/^[^\s#]+#/.test(value ?? "") && "has a # in its value; put quotes around the value");
    if (mistake) throw new Fault("input", `${path}, line ${index + 1} ${mistake}`);
  }
}
