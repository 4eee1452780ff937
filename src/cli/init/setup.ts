import { Fault } from "../../base/fault.ts";
import { type Environment, readSettings, type Settings } from "../../base/settings.ts";
import type { User } from "../../forge/accounts.ts";
import { Admin } from "../../forge/admin.ts";
import { Api } from "../../forge/api.ts";
import { ADMIN_SCOPES, readAdminToken, signIn } from "./admin-token.ts";
import { askText, askToken, inTerminal } from "./ask.ts";
import { parseForgeUrl, parsePlace } from "./input.ts";
import { SettingsFile } from "./settings-file.ts";

export interface InitOptions {
  forgeUrl?: string;
  adminTokenFile?: string;
  webhookUrl?: string;
  webhook: boolean;
  bot?: string;
  /** Unset, the bot's access to code stays as it is. */
  allowPush?: boolean;
  output: string;
  dryRun?: boolean;
  rotate?: boolean;
  remove?: boolean;
  yes?: boolean;
}

export interface Target {
  /** An organisation, or `owner/name`. */
  place: string;
  /** The organisation that it is or belongs to. */
  org?: string;
}

/** What every part of the plan starts from. */
export interface Setup {
  options: InitOptions;
  asks: boolean;
  file: SettingsFile;
  /** The file's settings. The environment only fills gaps, because a shell may still hold what was rotated. */
  given: Environment;
  settings: Settings;
  /** What may be the bot's token: the environment's, which is how an owner hands one in, and then the file's. */
  botTokens: string[];
  /** Acts as `operator`, the admin or owner who runs init. */
  api: Api;
  operator: User;
  target: Target;
}

/** The file's other settings may name paths that only the server can read. */
const READ = /^((FORGE_TOKEN|WEBHOOK_SECRET)(_FILE)?|REPOS)$/;

export const placesIn = (repos: string[]) => repos.filter((pattern) => !pattern.startsWith("!")).map(parsePlace);

export async function gather(place: string | undefined, options: InitOptions, env: Environment): Promise<Setup> {
  const asks = inTerminal() && !options.yes;
  const file = new SettingsFile(options.output);
  const given = { ...env, ...Object.fromEntries(Object.entries(file.values).filter(([, value]) => value?.trim())) };
  const read = Object.fromEntries(Object.entries(given).filter(([name]) => READ.test(name)));
  const settings = readSettings({ ...read, CA_FILE: env.CA_FILE }, []);
  const handedIn = readSettings({ FORGE_TOKEN: env.FORGE_TOKEN }, []).FORGE_TOKEN;
  const botTokens = [handedIn, settings.FORGE_TOKEN].filter((token) => token !== undefined);

  // A file that merely lies in this folder does not get to say where an admin's token goes, nor whom to trust there.
  const named = options.forgeUrl ?? (env.FORGE_URL?.trim() || undefined);
  let url = named === undefined ? undefined : parseForgeUrl(named);
  let token = await readAdminToken(options.adminTokenFile, env);
  const known = placesIn(settings.REPOS);
  place ??= known.length === 1 || options.rotate ? known[0] : undefined;
  if (asks) {
    url ??= await askText("The forge's address, as the bot reaches it", parseForgeUrl, file.values.FORGE_URL);
    token ??= await askToken(
      `A site admin's or an owner's token. It is not stored.\nMake one at ${url}/user/settings/applications,\nwith ${ADMIN_SCOPES}`,
    );
    place ??= await askText("The organisation, or a repository as owner/name", parsePlace);
  }
  if (!url || !token || !place) {
    const missing = [
      !place && "an organisation or owner/name",
      !url && "the forge's address (--forge-url)",
      !token && "a site admin's or an owner's token (FORGE_ADMIN_TOKEN or --admin-token-file)",
    ];
    throw new Fault("input", `init needs ${new Intl.ListFormat("en-GB").format(missing.filter((m) => m !== false))}`);
  }

  const api = new Api({ url, token, ca: settings.CA_FILE?.text });
  const operator = await signIn(api);
  const target = await findTarget(api, operator, place);
  return { options, asks, file, given, settings, botTokens, api, operator, target };
}

export async function findTarget(api: Api, operator: User, place: string): Promise<Target> {
  const admin = new Admin(api);
  const [owner = place, name] = place.split("/");
  const [isOrg, repo] = await Promise.all([admin.isOrg(owner), name ? admin.grant(place) : undefined]);
  const refuse = (message: string) => new Fault("input", message);
  if (name && !repo) throw refuse(`${operator.login} sees no repository ${place}. Check the name, or create it first`);
  if (!name && !isOrg) {
    throw refuse(`${operator.login} sees no organisation ${owner}. For a user's repository, give ${owner}/<name>`);
  }
  const isOwner = operator.isAdmin || (isOrg ? await admin.ownsOrg(operator.login, owner) : repo?.permissions.admin);
  if (!isOwner) throw refuse(`${operator.login} is no owner of ${place}. Use an owner's token, or a site admin's`);
  return { place, org: isOrg ? owner : undefined };
}

/** Writing `NAME` beside `NAME_FILE` would stop the server. */
export function refuseIfInOwnFile({ given }: Setup, name: string): void {
  const path = given[`${name}_FILE`];
  if (path) throw new Fault("input", `${name} needs a new value, but comes from ${path}. Unset ${name}_FILE first`);
}
