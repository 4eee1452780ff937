import { callTool } from "../harness/model.ts";
import { benchWorld, ms, openPulls, quantile, type Result } from "./stage.ts";

const PER_SECOND = 200;
const COUNT = 10 * PER_SECOND;
const FIRST_NUMBER = 1000;

/** Each delivery names a pull request of its own, so that one that is lost shows as a missing decision. */
export async function intake(): Promise<Result[]> {
  await using world = await benchWorld({ settings: { MAX_TURNS: 1000 } });
  const { bot, model, relay, repo } = world;
  let loaded = true;
  model.always("find", () => (loaded ? callTool("Glob", { pattern: "*" }, { delayMs: 200 }) : undefined));
  const gates = [model.hold("find"), model.hold("find")];
  const deliveries = await openPulls(world, repo, 2);
  for (const delivery of deliveries) await relay.send(delivery);
  await Promise.all(gates.map(({ reached }) => reached));
  for (const gate of gates) gate.release();

  const [{ payload, headers }] = deliveries;
  const requests = Array.from({ length: COUNT }, (_, index) => {
    const body = JSON.stringify({
      ...payload,
      pull_request: { ...payload.pull_request, number: FIRST_NUMBER + index },
    });
    const type = headers["x-gitea-event-type"];
    return { method: "POST", body, headers: { "x-gitea-event-type": type, "x-gitea-signature": relay.sign(body) } };
  });
  const start = performance.now();
  const answers = await Promise.all(
    requests.map(async (request, index) => {
      // Counted from when it was due, so that a slow answer cannot hide the ones behind it.
      const due = start + (index * 1000) / PER_SECOND;
      await Bun.sleep(due - performance.now());
      const { status } = await bot.fetch("/webhook", request);
      return { status, took: performance.now() - due };
    }),
  );
  loaded = false;
  await bot.idle();

  const decided = bot.log.matching(({ msg, pull }) => msg === "Decided" && pull.split("#")[1] >= FIRST_NUMBER);
  const lost = COUNT - Math.min(decided.length, answers.filter(({ status }) => status === 202).length);
  const p99 = quantile(
    answers.map(({ took }) => took),
    0.99,
  );
  const measure = `Webhook answer at ${PER_SECOND} a second, during two reviews`;
  return [{ measure, figure: `p99 ${ms(p99)}, ${lost} of ${COUNT} lost`, met: p99 < 50 && lost === 0 }];
}
