import type { Json } from "../harness/account.ts";
import { benchWorld, openPulls, type Result } from "./stage.ts";

const REPOS = 10;
const PULLS_EACH = 10;
const ROUNDS = 5;
/** The runtime's own swings are smaller than this. */
const NOISE_MB = 10;

const residentMb = async (pid: number) => Math.round(Number(await Bun.$`ps -o rss= -p ${pid}`.text()) / 1024);

/** All pull requests at once, and then a requested review of each, round after round. */
export async function load(): Promise<Result[]> {
  await using world = await benchWorld();
  const { ada, bot, relay } = world;
  const idleMb = async () => {
    await bot.idle();
    // The server gives memory back only after a quiet while.
    await Bun.sleep(15_000);
    return residentMb(bot.pid);
  };
  const pulls = [];
  for (let index = 0; index < REPOS; index++) {
    const repo = await world.createRepo(`repo${index}`);
    for (const delivery of await openPulls(world, repo, PULLS_EACH))
      pulls.push({ repo, delivery, number: delivery.payload.number });
  }
  const reviewed = async (times: number) => {
    const lists: Json[][] = [];
    for (const { repo, number } of pulls) lists.push(await repo.list(`pulls/${number}/reviews`));
    return lists.filter((reviews) => reviews.length === times).length;
  };
  const deliverAll = async () => {
    await Promise.all(pulls.map(({ delivery }) => relay.send(delivery)));
    await bot.idle();
  };

  const fresh = await idleMb();
  const start = performance.now();
  await deliverAll();
  const seconds = Math.round((performance.now() - start) / 1000);
  const once = await reviewed(1);

  const memory = [await idleMb()];
  for (let round = 2; round <= ROUNDS; round++) {
    for (const { repo, number } of pulls) {
      await ada.account.api("POST", `${repo.path}/issues/${number}/comments`, { body: "@reviewer review" });
    }
    await deliverAll();
    memory.push(await idleMb());
  }
  const allReviewed = (await reviewed(ROUNDS)) === pulls.length;
  return [
    {
      measure: `${pulls.length} pull requests over ${REPOS} repositories at once`,
      figure: `${once} reviewed exactly once, in ${seconds} s`,
      met: once === pulls.length,
    },
    {
      measure: `Server memory when idle, at the start and after each ${pulls.length} reviews`,
      figure: `${fresh} MB, then ${memory.join(", ")} MB`,
      met: allReviewed && Math.max(fresh, ...memory) < 120 && memory.at(-1) <= memory[0] + NOISE_MB,
    },
  ];
}
