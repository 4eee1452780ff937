import { within } from "../harness/waiting.ts";
import type { World, WorldOptions } from "../harness/world.ts";
import { audit } from "./audit.ts";
import { Dice } from "./dice.ts";
import { FAULTS } from "./faults.ts";
import { findInNewestFile, People } from "./people.ts";

const PATIENCE_SECONDS = 180;

export const SOAK_WORLD: WorldOptions = {
  settings: { DEPTH: "quick", SWEEP_SECONDS: 0.5, RETRY_SECONDS: 0.2, DAILY_BUDGET_USD: 0, PR_BUDGET_USD: 0 },
};

interface Plan {
  seed: number;
  faults: number;
  onFault?(name: string, count: number): void;
}

/** Each fault follows as soon as the last has struck, so the server is still recovering. The seed fixes their order. */
export async function soak(world: World, { seed, faults, onFault }: Plan) {
  const [order, dice] = [new Dice(seed), new Dice(~seed)];
  const people = new People(world, dice);
  const scene = { ...world, dice, people, act: () => people[dice.pick(["push", "ask"] as const)]() };
  world.model.always("find", findInNewestFile);

  for (let count = 1; count <= faults; count++) {
    const [name, fault] = order.pick(Object.entries(FAULTS));
    onFault?.(name, count);
    await within(PATIENCE_SECONDS, `fault ${count} (${name})`, fault(scene));
  }
  await within(PATIENCE_SECONDS, "the server's catching up", world.bot.swept());

  const audits = await Promise.all(world.pulls.map((pull) => audit(pull, people.questions)));
  return {
    pulls: world.pulls.length,
    reviews: audits.reduce((sum, { reviews }) => sum + reviews, 0),
    questions: people.questions.length,
    problems: audits.flatMap(({ problems }) => problems),
  };
}
