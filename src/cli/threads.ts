import type { Command } from "commander";
import type { Environment } from "../base/settings.ts";

export function addThreads(_program: Command, _env: Environment): void {}
