import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readEnvFile } from "../../src/base/env-file.ts";
import { readSettings } from "../../src/base/settings.ts";

const CREDENTIAL = /^(ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)(_FILE)?$/;
const ABOUT_THE_MODEL = /^(ANTHROPIC_.*|CLAUDE_CODE_.*|MODEL|DEPTH|CA_FILE|.*_PROXY)$/;

/** The model's settings from `.env`, if it holds a credential. Nothing comes from the environment, or for the forge. */
export function realModel() {
  const all = Object.entries(existsSync(".env") ? readEnvFile(".env") : {});
  const given = all.filter(([name, value]) => ABOUT_THE_MODEL.test(name) && value?.trim());
  if (!given.some(([name]) => CREDENTIAL.test(name))) return undefined;
  const { modelEnv, proxyEnv, MODEL, DEPTH, CA_FILE } = readSettings(Object.fromEntries(given), ["model"]);
  const NO_PROXY = ["127.0.0.1", proxyEnv.NO_PROXY ?? []].flat().join(",");
  return { ...modelEnv, ...proxyEnv, NO_PROXY, MODEL, DEPTH, CA_FILE: CA_FILE && resolve(CA_FILE.path) };
}
