import { z } from "zod";
import { type Environment, type ForgeSettings, readSettings } from "../../base/settings.ts";
import { type Ledger, openFindings, readLedger } from "../../bot/state/ledger.ts";
import { isPerson } from "../../bot/state/situation.ts";
import { Forge } from "../../forge/forge.ts";
import type { Discussion, PullApi } from "../../forge/pull.ts";
import type { Pull } from "../../forge/schemas.ts";
import { WorkingCopy } from "../../git/working-copy.ts";
import { pullNamed, pullOfBranch } from "./locate.ts";

/** One command's dealings with one pull request, under the agent's own token. */
export interface Visit {
  settings: ForgeSettings;
  api: PullApi;
  bot: string;
  /** The login that the token belongs to. */
  me: string;
  members: Set<string>;
  /** Set when the pull request was found from the current branch. */
  copy?: WorkingCopy;
}

/** The pull request as it is now. */
export interface Reading extends Visit {
  pull: Pull;
  discussion: Discussion;
  ledger: Ledger;
  /** On the forge's clock. */
  time: number;
  /** The replies that the bot answered with a 👍 alone. */
  nodded: Set<number>;
  /** The `reviewId` of each review that was dismissed. */
  dismissed: Set<number>;
}

export async function beginVisit(env: Environment, target: string | undefined, bot: string): Promise<Visit> {
  const settings = readSettings(env, ["forge"]);
  const forge = new Forge({ url: settings.FORGE_URL, token: settings.FORGE_TOKEN, ca: settings.CA_FILE?.text });
  const copy = target === undefined ? await WorkingCopy.around(process.cwd(), env) : undefined;
  const me = await forge.whoAmI();
  const api = forge.pull(await (copy ? pullOfBranch(forge, copy, me) : pullNamed(forge, target ?? "")));
  return { settings, api, bot, me, copy, members: await api.repo.members() };
}

export async function read(visit: Visit): Promise<Reading> {
  const { api, bot } = visit;
  const pull = await api.read();
  const discussion = await api.discussion();
  const mayDismiss = (login: string) => login !== pull.author && isPerson(visit, login);
  const ledger = readLedger(discussion, { bot, mayDismiss });
  const [nodded, dismissed] = await Promise.all([
    readNods(visit, discussion, ledger),
    readDismissed(visit, discussion),
  ]);
  return { ...visit, pull, discussion, ledger, nodded, dismissed, time: api.repo.api.now() };
}

async function readNods({ api, bot }: Visit, { comments }: Discussion, ledger: Ledger): Promise<Set<number>> {
  const unserved = openFindings(ledger)
    .flatMap(({ id, thread }) => thread?.comments ?? comments.filter(({ body }) => body.includes(id)))
    .filter(({ id, author }) => author !== bot && !ledger.served.has(id));
  const nodded = new Set<number>();
  for (const { id } of unserved) {
    if ((await api.repo.reactions(id)).some(({ user, content }) => user === bot && content === "+1")) nodded.add(id);
  }
  return nodded;
}

const Dismissal = z.object({ id: z.number(), dismissed: z.boolean() });

async function readDismissed({ api }: Visit, { reviews }: Discussion): Promise<Set<number>> {
  if (!reviews.some(({ state }) => state === "REQUEST_CHANGES")) return new Set();
  const rows = await api.repo.api.list(`${api.repo.path}/pulls/${api.number}/reviews`, Dismissal);
  return new Set(rows.filter(({ dismissed }) => dismissed).map(({ id }) => id));
}
