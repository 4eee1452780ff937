import { parseEnv } from "node:util";
import { Fault } from "./fault.ts";
import { type Environment, readTextFile } from "./settings.ts";

export function readEnvFile(path: string): Environment {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new Fault("input", `${path} cannot be read: ${Fault.from(error).message}`);
  }
  if (text.includes("\0")) throw new Fault("input", `${path} is not UTF-8; save it as UTF-8`);
  return parseEnv(text);
}
