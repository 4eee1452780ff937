import { Fault, tolerate } from "../../base/fault.ts";
import { HOOK_EVENTS, type Hook, Hooks, markedUrl, missingPullEvents, secretId } from "../../forge/hooks.ts";
import { hasStatusEvent, readVersion } from "../../forge/version.ts";
import { askText } from "./ask.ts";
import { parseWebhookUrl } from "./input.ts";
import type { Plan } from "./plan.ts";
import { findTarget, placesIn, refuseIfInOwnFile, type Setup, type Target } from "./setup.ts";

/** A place, the bot's hooks that it has, and the address that it should deliver to. */
interface Site {
  hooks: Hooks;
  present: Hook[];
  address?: string;
}

export interface Webhooks {
  secret: string;
  sites: (Site & { address: string })[];
}

/** A repository that its organisation's hook covers needs none of its own. */
async function siteOf({ api, options }: Setup, { place, org }: Target, bot: string): Promise<Site> {
  const look = async (where: string) => {
    const hooks = new Hooks(api, where);
    const present = await hooks.of(bot, options.webhookUrl);
    return { hooks, present, address: options.webhookUrl ?? present[0]?.address };
  };
  const own = await look(place);
  const above = own.present.length === 0 && org && org !== place ? await look(org) : undefined;
  return above?.present.length ? above : own;
}

/** Nothing, when the bot is to sweep and no more. */
export async function findWebhooks(plan: Plan, setup: Setup, bot: string): Promise<Webhooks | undefined> {
  const { options, settings, target } = setup;
  if (!options.webhook) return undefined;
  const site = await siteOf(setup, target, bot);
  const sweepsAlready = !settings.WEBHOOK_SECRET && placesIn(settings.REPOS).includes(target.place);
  const address = site.address ?? (sweepsAlready ? undefined : await askAddress(setup));
  if (!address) return undefined;

  const sites = [{ ...site, address }];
  if (settings.WEBHOOK_SECRET && !options.rotate) return { secret: settings.WEBHOOK_SECRET, sites };

  // One secret signs for every place, so a new one must reach them all.
  for (const place of placesIn(settings.REPOS).filter((other) => other !== target.place)) {
    const other = await findTarget(setup.api, setup.operator, place).catch(tolerate("input"));
    if (!other) plan.warn(`A webhook of ${place} keeps its old secret until its owner runs init for it.`);
    const found = other && (await siteOf(setup, other, bot));
    const isNew = found?.present.length && !sites.some(({ hooks }) => hooks.place === found.hooks.place);
    if (isNew) sites.push({ ...found, address: found.address ?? address });
  }
  refuseIfInOwnFile(setup, "WEBHOOK_SECRET");
  return { secret: crypto.getRandomValues(new Uint8Array(32)).toHex(), sites };
}

function askAddress({ asks }: Setup): Promise<string> {
  const what = "address at which the forge reaches the bot, such as http://reviewer:8080";
  if (!asks) throw new Fault("input", `init needs the ${what} (--webhook-url), or --no-webhook to only sweep`);
  return askText(`The ${what}. Leave it empty to only sweep`, (text) => text && parseWebhookUrl(text));
}

export async function planWebhooks(plan: Plan, setup: Setup, bot: string, { secret, sites }: Webhooks): Promise<void> {
  const needsStatus = hasStatusEvent(await readVersion(setup.api));
  for (const { hooks, present, address } of sites) {
    const right = present.find(
      (hook) =>
        hook.active &&
        hook.address === address &&
        hook.secretId === secretId(secret) &&
        missingPullEvents(hook).length === 0 &&
        (hook.events.includes("status") || !needsStatus),
    );
    if (!right) {
      plan.add(`Create a webhook in ${hooks.place}, to ${address}`, () =>
        hooks.create(markedUrl(address, bot, secret), secret, HOOK_EVENTS),
      );
    }
    for (const hook of present.filter((other) => other !== right)) {
      plan.add(`Delete the old webhook of ${hooks.place}, to ${hook.address}`, () => hooks.delete(hook));
    }
  }
}

export async function planRemoval(plan: Plan, setup: Setup, bot: string): Promise<void> {
  const { place } = setup.target;
  const { hooks, present } = await siteOf(setup, setup.target, bot);
  if (hooks.place !== place) {
    throw new Fault("input", `The webhook of ${place} is that of all of ${hooks.place}. Name ${hooks.place} instead`);
  }
  for (const hook of present) plan.add(`Delete the webhook of ${place}, to ${hook.address}`, () => hooks.delete(hook));
  plan.warn(
    present.length > 0
      ? `${bot} keeps its account and its access, and a running server still sweeps what REPOS names.`
      : `${place} has no webhook that init made for ${bot}. Name one that was made by hand with --webhook-url.`,
  );
}
