import { Fault } from "../base/fault.ts";
import { readPrompt } from "../base/prompts.ts";
import { digest, paragraphs, truncate } from "../base/text.ts";
import { VerifyAnswer } from "./answers.ts";
import { type Sifted, sift } from "./candidates.ts";
import { alreadyRaised, type Dossier } from "./find.ts";
import type { NewFinding } from "./findings.ts";
import { groupFiles } from "./groups.ts";
import type { Ask } from "./model.ts";
import { background, dataSection, fence, numbered, pathName, renderDiff, renderRemarks, section } from "./prompt.ts";

const BATCH_SIZE = 15;

export interface Verified extends Sifted {
  /** The change as a verifier describes it, who never saw the finder's summary. */
  summary: string;
  cost: number;
}

/** Has a fresh context try to disprove each candidate. */
export async function verify(dossier: Dossier, candidates: NewFinding[], ask: Ask): Promise<Verified> {
  const batches = await Promise.all(toBatches(dossier, candidates).map((batch) => verifyBatch(dossier, batch, ask)));
  const order = (finding: NewFinding) => candidates.findIndex(({ id }) => id === finding.id);
  return {
    kept: batches.flatMap(({ kept }) => kept).sort((a, b) => order(a) - order(b)),
    dropped: batches.flatMap(({ dropped }) => dropped),
    summary: batches.length === 1 ? (batches[0]?.summary ?? "") : "",
    cost: batches.reduce((sum, { cost }) => sum + cost, 0),
  };
}

const filesOf = ({ change }: Dossier, findings: NewFinding[]) =>
  change.whole.files.filter((file) => findings.some(({ path }) => path === file.path));

/** Candidates in related files go together, where one cause reported twice can be seen as one. */
function toBatches(dossier: Dossier, candidates: NewFinding[]): NewFinding[][] {
  const groups = groupFiles(filesOf(dossier, candidates));
  const groupOf = ({ path }: NewFinding) =>
    Math.max(
      0,
      groups.findIndex((files) => files.some((file) => file.path === path)),
    );
  return [...Map.groupBy(candidates, groupOf).values()].flatMap((group) => [
    ...Map.groupBy(group, (_, index) => Math.floor(index / BATCH_SIZE)).values(),
  ]);
}

async function verifyBatch(dossier: Dossier, batch: NewFinding[], ask: Ask): Promise<Verified> {
  const run = await ask({
    role: "verify",
    key: digest(
      "verify",
      batch.map(({ id }) => id),
    ),
    system: readPrompt("verify", { turns: dossier.maxTurns }),
    prompt: verifierPrompt(dossier, batch),
    schema: VerifyAnswer,
    documents: dossier.guidance.documents,
  }).catch((error) => {
    // A cancel is no fault, and goes on up.
    if (!(error instanceof Fault)) throw error;
  });

  const verdictOn = (number: number) => run?.answer.verdicts.find(({ id }) => id === number);
  const checked = batch.map((finding, index): NewFinding => {
    const verdict = verdictOn(index + 1);
    if (!verdict) return { ...finding, unverified: true };
    return { ...finding, severity: verdict.severity ?? finding.severity, check: verdict.reason };
  });
  const sifted = sift(checked, (finding, kept) => {
    const verdict = verdictOn(checked.indexOf(finding) + 1);
    if (verdict?.holds === false) return `disproved: ${truncate(verdict.reason, 500)}`;
    if (!finding.inline && finding.severity === "nit") return "a nit outside the diff";
    const original = verdict?.sameAs === undefined ? undefined : checked[verdict.sameAs - 1];
    const covered =
      original && kept.includes(original) && (original.severity === "blocking" || finding.severity === "nit");
    return covered ? `the same cause as "${original.title}"` : undefined;
  });
  return { ...sifted, summary: run?.answer.summary ?? "", cost: run?.cost ?? 0 };
}

function verifierPrompt(dossier: Dossier, batch: NewFinding[]): string {
  const { change, brief, guidance, earlier } = dossier;
  const files = groupFiles(change.whole.files).length === 1 ? change.whole.files : filesOf(dossier, batch);
  const describe = ({ severity, title, path, side, line, code, body }: NewFinding) =>
    fence(
      `${severity}: ${title}\n${pathName(path)}:${line}${side === "old" ? " (deleted)" : ""} | ${truncate(code, 300)}\n\n${body}`,
    );
  return paragraphs(
    readPrompt("task/verify"),
    background(brief, guidance, files),
    dataSection("Conversation", renderRemarks(brief.conversation)),
    alreadyRaised(earlier),
    dataSection("Diff", renderDiff(files)),
    section("Candidates", numbered(batch.map(describe))),
  );
}
