import { createWorld } from "../harness/world.ts";
import { ms, quantile, type Result } from "./stage.ts";

const SAMPLES = 10;

const childrenOf = async (pid: number) => (await Bun.$`pgrep -P ${pid}`.text()).trim().split("\n").map(Number);

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** From the end of `git push`, so the forge's time to deliver counts too. */
export async function cancel(): Promise<Result[]> {
  await using world = await createWorld();
  const { ada, bot, model } = world;
  let gate = model.hold("find");
  const { branch } = await ada.open();
  const times = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    await gate.reached;
    const running = await childrenOf(bot.pid);
    gate = model.hold("find");
    await branch.clone.commit({ "count.txt": `${sample}\n` });
    await branch.clone.git("push", "-q", "origin", branch.name);
    const pushed = performance.now();
    while (running.some(isAlive)) await Bun.sleep(2);
    times.push(performance.now() - pushed);
  }
  const worst = Math.max(...times);
  const figure = `${ms(quantile(times, 0.5))}, at worst ${ms(worst)}`;
  return [{ measure: "Push to the old model process being gone", figure, met: worst < 1000 }];
}
