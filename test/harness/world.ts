import type { Account } from "./account.ts";
import type { Home } from "./author.ts";
import { Bot } from "./bot.ts";
import type { Flow } from "./branch.ts";
import type { Settings } from "./cli.ts";
import { type Gitea, sharedGitea } from "./gitea.ts";
import { startModel } from "./model.ts";
import { accountsOf, createOrg } from "./org.ts";
import { Person } from "./person.ts";
import { removeDir, scratchDir } from "./processes.ts";
import { ForgeProxy, type ProxyOptions } from "./proxy.ts";
import type { Pull } from "./pull.ts";
import { Relay } from "./relay.ts";
import { Repo, type RepoOptions, type Stage } from "./repo.ts";
import { Changes, within } from "./waiting.ts";

export interface WorldOptions extends RepoOptions, ProxyOptions {
  /** The server's, over the harness's defaults. */
  settings?: Settings | ((names: { org: string; repo: string }) => Settings);
  /** `false` leaves it to the test to start the server, or not to. */
  start?: boolean;
  /** With `false` the server has no WEBHOOK_SECRET and sweeps the organisation often: wait with `bot.swept()`. */
  webhook?: "org" | "repo" | false;
  botCanPush?: boolean;
  forge?: Gitea;
  org?: string;
}

export type World = Awaited<ReturnType<typeof createWorld>>;

let orgs = 0;

/** An organisation on the forge, with its people, a repository, and a server that has a model and a proxy to itself. */
export async function createWorld(options: WorldOptions = {}) {
  const { org = `org${++orgs}`, webhook = "org", settings, start = true } = options;
  const forge = options.forge ?? (await sharedGitea(options));
  const accounts = await accountsOf(forge);
  await createOrg(forge, org, options);

  const changes = new Changes();
  const model = startModel();
  const proxy = await ForgeProxy.start(accounts.bot, options, changes);
  const relay: Relay = new Relay(changes, () => (webhook ? bot.url : undefined));
  const botSettings = {
    FORGE_URL: proxy.url,
    FORGE_TOKEN: accounts.bot.token,
    CA_FILE: options.tls ? proxy.caFile : undefined,
    ...model.env,
    ...(webhook ? { WEBHOOK_SECRET: relay.secret } : { REPOS: `${org}/*`, SWEEP_SECONDS: 0.3 }),
    ...(typeof settings === "function" ? settings({ org, repo: `${org}/app` }) : settings),
  };
  const bot = new Bot(accounts.bot, botSettings, relay, changes);
  const unhook = webhook === "repo" ? undefined : await hook(forge.admin, webhook ? `orgs/${org}` : "admin", relay);

  const dir = scratchDir("clones");
  const stage: Stage = { org, admin: forge.admin, owner: accounts.owner, relay, bot, dir, repoHooks: !unhook };
  const home: Home = { repo: await Repo.create(stage, "app", options), pulls: [] };
  const person = (account: Account, flow: Flow = "branch") => new Person(account, home, flow);

  async function close(): Promise<void> {
    await within(15, "the server's shutdown", bot.stop()).finally(async () => {
      await bot.kill();
      await unhook?.();
      await Promise.all([model.stop(), proxy.stop(), relay.stop()]);
      removeDir(dir);
      removeDir(bot.dir);
    });
  }

  if (start) await bot.start().catch((error) => close().then(() => Promise.reject(error)));
  return {
    ...{ forge, org, repo: home.repo, pulls: home.pulls, bot, model, proxy, relay },
    owner: person(accounts.owner),
    /** Members who can push. `robot` is there to be named in BOTS. */
    ada: person(accounts.ada),
    bob: person(accounts.bob),
    robot: person(accounts.robot),
    /** A member who can only read. */
    rita: person(accounts.rita, "fork"),
    /** An outsider. */
    eve: person(accounts.eve, "fork"),
    /** The bot's own account in a test's hands, for planting what an earlier run left behind. */
    asBot: person(accounts.bot),
    createRepo: (name: string, repo?: RepoOptions) => Repo.create(stage, name, repo),
    check: () => checkManners(bot, home.pulls),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** A world with no webhook listens through a site-wide one, which its organisation cannot see, so that verbs can wait. */
async function hook(admin: Account, scope: string, relay: Relay) {
  const config = { ...relay.hook.config, is_system_webhook: `${scope === "admin"}` };
  const { id, events } = await admin.api("POST", `${scope}/hooks`, { ...relay.hook, config });
  relay.events = events;
  return () => admin.request("DELETE", `${scope}/hooks/${id}`);
}

/** What must hold at the end of every story. */
async function checkManners(bot: Bot, pulls: Pull[]): Promise<void> {
  await bot.idle();
  for (const pull of pulls.filter(({ repo }) => !repo.deleted)) {
    await pull.quiet();
    if ((await pull.pendingReviews()).length > 0) throw new Error(`The bot left a pending review on ${pull.url}`);
  }
  for (const secret of bot.secrets) {
    const spellings = [secret, btoa(`${bot.account.name}:${secret}`)];
    const [leak] = bot.log.matching((line) => spellings.some((spelling) => JSON.stringify(line).includes(spelling)));
    if (leak) throw new Error(`The log holds a secret: ${JSON.stringify(leak)}`);
  }
}
