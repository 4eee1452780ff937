import { createWorld } from "../harness/world.ts";

const FILES = [20, 200, 2000];
const LINES = 50;
const TICKS_PER_SECOND = 100;

const source = (file: number) =>
  Array.from({ length: LINES }, (_, line) => `export const value${line} = compute(${file}, ${line});\n`).join("");

/** The server alone, without git and `claude`. Linux only. */
async function usageOf(pid: number) {
  const [stat, status] = await Promise.all(["stat", "status"].map((name) => Bun.file(`/proc/${pid}/${name}`).text()));
  const [user, system] = stat.split(" ").slice(13, 15).map(Number);
  return { seconds: (user + system) / TICKS_PER_SECOND, peak: Number(status.match(/VmHWM:\s*(\d+)/)[1]) / 1000 };
}

console.log("| Files | Model runs | Server CPU | Server's peak memory |\n| --- | --- | --- | --- |");
for (const count of FILES) {
  await using world = await createWorld({ settings: { DEPTH: "quick" } });
  const files = Object.fromEntries(Array.from({ length: count }, (_, file) => [`src/part${file}.js`, source(file)]));
  const before = await usageOf(world.bot.pid);
  await (await world.ada.open({ files })).nextReview();
  const { seconds, peak } = await usageOf(world.bot.pid);
  const cpu = (seconds - before.seconds).toFixed(1);
  console.log(`| ${count} | ${world.model.runs.length} | ${cpu} s | ${Math.round(peak)} MB |`);
}
process.exit();
