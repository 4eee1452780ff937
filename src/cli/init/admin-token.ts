import { Option } from "commander";
import { Fault } from "../../base/fault.ts";
import { type Environment, readTextFile } from "../../base/settings.ts";
import { Accounts, type User } from "../../forge/accounts.ts";
import type { Api } from "../../forge/api.ts";

export const ADMIN_SCOPES = "write:admin, write:organization, write:repository, write:issue and write:user";

/** No flag takes the token itself, since anyone on the machine can read a command line. */
export const adminTokenOption = (whose: string) =>
  new Option(
    "--admin-token-file <path>",
    `read ${whose} token from this file, or - for stdin; or set FORGE_ADMIN_TOKEN`,
  );

export async function readAdminToken(path: string | undefined, env: Environment): Promise<string | undefined> {
  if (!path) return env.FORGE_ADMIN_TOKEN?.trim() ? checked(env.FORGE_ADMIN_TOKEN, "FORGE_ADMIN_TOKEN") : undefined;
  let text: string;
  try {
    text = path === "-" ? await Bun.stdin.text() : readTextFile(path);
  } catch (error) {
    // The path is left out, in case it is the token.
    throw new Fault("input", `--admin-token-file cannot be read (${(error as ErrnoException).code}). Check the path`);
  }
  return checked(text, "--admin-token-file");
}

export const isToken = (text: string) => /^[\x21-\x7e]+$/.test(text);

function checked(text: string, source: string): string {
  if (!isToken(text.trim())) throw new Fault("input", `${source} must hold one token and nothing else`);
  return text.trim();
}

/** The client's own words for a refused token would blame FORGE_TOKEN. */
export async function signIn(api: Api): Promise<User> {
  try {
    return await new Accounts(api).me();
  } catch (error) {
    if (Fault.from(error).kind !== "forge-credential") throw error;
    const page = `${api.connection.url}/user/settings/applications`;
    throw new Fault("input", `The forge does not accept the admin's or owner's token. Make one at ${page}`);
  }
}
