import { digest, paragraphs } from "../../base/text.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Remote } from "../../git/remote.ts";
import { type Change, hasNothingToReview, readChange } from "../../review/change.ts";
import { compileDossier, type Finder, planFinders } from "../../review/find.ts";
import { review } from "../../review/review.ts";
import type { Pass } from "../bot.ts";
import { reviewFailed } from "../say/notices.ts";
import type { WhyWhole } from "../say/reviews.ts";
import { currentVerdict } from "../state/situation.ts";
import type { Publish, Task } from "../tasks.ts";
import { briefOf, readSurroundings, type Surroundings } from "./context.ts";
import { fetchRelated } from "./related.ts";
import { postNothingNew, postReview } from "./verdicts.ts";
import { askerFor, withMirror } from "./workspace.ts";

const ROUNDS_WITH_NITS = 3;

const wantsAgain = ({ asked }: Pass) => asked.reviews.some(({ again }) => again);

export function reviewTask(pass: Pass): Task {
  const { pull, ledger } = pass.now;
  // A plain request is served by a review that is already under way, so it is no part of the key.
  const key = digest(
    pull.head,
    pull.base,
    ledger.rounds.length,
    currentVerdict(pass.now) !== undefined,
    ledger.verdicts.flatMap(({ marker }) => marker.requests),
    ledger.notices.filter(({ marker }) => marker.final).length,
    pass.asked.reviews.filter(({ again, steer }) => again || steer).map(({ id }) => id),
  );
  return {
    key,
    doing: "reviewing",
    head: pull.head,
    run: (signal) => runReview(pass, key, signal),
    async giveUp({ now, voice, asked }, fault) {
      const requests = asked.reviews.map(({ id }) => id);
      await voice.comment({
        text: reviewFailed(fault, pull.head, now.bot),
        marker: { kind: "notice", head: pull.head, base: pull.base, cause: fault.kind, final: true, requests },
      });
    },
  };
}

function runReview(pass: Pass, task: string, signal: AbortSignal): Promise<Publish> {
  const { bot, api, log } = pass;
  const started = Date.now();
  // Read while git fetches. A failure counts only where the answer turns out to be needed.
  const surroundings = readSurroundings(pass);
  surroundings.catch(() => {});
  return withMirror(pass, async (mirror, remote) => {
    const { change, whyWhole } = await changeToReview(pass, mirror, remote, pass.asked.reviews.length > 0);
    if (hasNothingToReview(change)) return (later) => postNothingNew(later, change, pass.asked.reviews);

    signal.throwIfAborted();
    const reacted = api.react("eyes").catch((error) => log.warn({ cause: error.message }, "A reaction failed"));
    const [dossier, related] = await Promise.all([dossierFor(pass, change, await surroundings), fetchRelated(pass)]);
    const result = await review(dossier, askerFor(pass, { task, mirror, related, signal }));
    await reacted;
    const facts = { whyWhole, refusedRepos: related.refused, model: bot.settings.MODEL, took: Date.now() - started };
    return (later) => postReview(later, change, result, facts);
  });
}

/** Hands over what the finders of a requested review would get, and calls no model. */
export function withFinders(pass: Pass, use: (finders: Finder[], checkout: string) => Promise<void>): Promise<void> {
  return withMirror(pass, async (mirror, remote) => {
    const { change } = await changeToReview(pass, mirror, remote, true);
    const finders = planFinders(await dossierFor(pass, change, await readSurroundings(pass)));
    await mirror.checkouts.lend(change.head, (checkout) => use(finders, checkout));
  });
}

/** What the author changed since the last review, wherever that review can be built on. */
async function changeToReview(pass: Pass, mirror: Mirror, remote: Remote, requested: boolean) {
  const { pull, ledger, config } = pass.now;
  const last = ledger.rounds.length > 0 && !wantsAgain(pass) ? ledger.verdicts.at(-1)?.marker : undefined;
  const since = last?.base === pull.base ? last : undefined;
  if (since) await mirror.recover(remote, since.head);
  const change = await readChange(mirror.git, { head: pull.head, baseTip: pull.baseTip, ignore: config.ignore, since });

  const whole = (whyWhole?: WhyWhole) => ({ change: { ...change, scope: change.whole }, whyWhole });
  if (last && !since) return whole("retargeted");
  if (hasNothingToReview(change)) return requested ? whole() : { change, whyWhole: undefined };
  return last?.partial ? whole("partial") : { change, whyWhole: change.noReplay };
}

function dossierFor(pass: Pass, change: Change, surroundings: Surroundings) {
  const { bot, now, asked } = pass;
  const brief = { ...briefOf(pass), ...surroundings, steer: paragraphs(...asked.reviews.map(({ steer }) => steer)) };
  const maxNits = wantsAgain(pass) || now.ledger.rounds.length < ROUNDS_WITH_NITS ? now.config["max-nits"] : 0;
  return compileDossier(change, brief, { depth: bot.settings.DEPTH, maxTurns: bot.settings.MAX_TURNS, maxNits });
}
