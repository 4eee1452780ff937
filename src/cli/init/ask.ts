import * as clack from "@clack/prompts";
import { Fault } from "../../base/fault.ts";
import { isToken } from "./admin-token.ts";
import type { Values } from "./settings-file.ts";

/** Turns what was typed into a value, or throws a `Fault` that says what is wrong with it. */
type Parse = (text: string) => string;

const output = process.stderr;

export const inTerminal = () => Boolean(process.stdin.isTTY && output.isTTY);

function answered<T>(answer: T | typeof clack.CANCEL_SYMBOL): T {
  if (clack.isCancel(answer)) throw new Fault("input", "Cancelled; nothing was changed");
  return answer;
}

export async function askText(message: string, parse: Parse, initialValue?: string): Promise<string> {
  const validate = (text = "") => {
    try {
      parse(text.trim());
    } catch (error) {
      return Fault.from(error).message;
    }
  };
  return parse(answered(await clack.text({ message, initialValue, validate, output })).trim());
}

export async function askToken(message: string): Promise<string> {
  const validate = (text = "") => (isToken(text.trim()) ? undefined : "Paste the token, and nothing else");
  return answered(await clack.password({ message, validate, output })).trim();
}

export async function confirm(message: string): Promise<void> {
  if (!answered(await clack.confirm({ message, output }))) answered(clack.CANCEL_SYMBOL);
}

export async function askCredential(): Promise<Values> {
  const options = [
    { value: "ANTHROPIC_API_KEY", label: "An API key", hint: "from the Claude Console" },
    { value: "CLAUDE_CODE_OAUTH_TOKEN", label: "A subscription's token", hint: "claude setup-token; for one person" },
    { value: "", label: "Later, or through a gateway" },
  ];
  const name = answered(await clack.select({ message: "How does the bot reach Claude?", options, output }));
  return name ? { [name]: await askToken(name) } : {};
}
