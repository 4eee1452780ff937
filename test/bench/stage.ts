import type { Json } from "../harness/account.ts";
import type { Repo } from "../harness/repo.ts";
import { createWorld, type World, type WorldOptions } from "../harness/world.ts";

export interface Result {
  measure: string;
  figure: string;
  met: boolean;
}

export const SOURCE_LINE = "export const answer = 41;";

/** A world whose deliveries reach the server only when a measure sends them, so that the forge's own lag is left out. */
export async function benchWorld(options: WorldOptions = {}): Promise<World> {
  const settings = { LOG_LEVEL: "debug", DAILY_BUDGET_USD: 0, QUIET_SECONDS: undefined, ...options.settings };
  const world = await createWorld({ ...options, settings });
  world.relay.drop(() => true, { times: Infinity });
  return world;
}

let branches = 0;

/** Opens pull requests of one new file each, and gives the deliveries that announce them. */
export async function openPulls({ ada, relay }: World, repo: Repo, count: number) {
  const clone = await repo.clone(ada.account);
  const names = Array.from({ length: count }, () => `change-${++branches}`);
  for (const name of names) {
    await clone.git("checkout", "-q", "-b", name, "origin/main");
    await clone.commit({ "answer.js": `${SOURCE_LINE}\n// ${name}\n` });
  }
  await clone.git("push", "-q", "origin", ...names);
  const deliveries = [];
  for (const head of names) {
    const delivery = relay.watch();
    await ada.account.api("POST", `${repo.path}/pulls`, { title: "Work out the answer", base: "main", head });
    deliveries.push(await delivery("pull_request", ({ pull_request }: Json) => pull_request.head.ref === head));
  }
  return deliveries;
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

export const ms = (value: number) => `${value.toFixed(value < 20 ? 1 : 0)} ms`;
