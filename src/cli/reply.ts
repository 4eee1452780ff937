import type { Command } from "commander";
import type { Environment } from "../base/settings.ts";

export function addReply(_program: Command, _env: Environment): void {}
