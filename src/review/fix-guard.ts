import ignore from "ignore";
import type { Redact } from "../base/secrets.ts";
import { changedFiles } from "../git/diff.ts";
import { patchBetween } from "../git/edits.ts";
import type { Git } from "../git/git.ts";
import { readGuidance } from "./rules.ts";

const OFF_LIMITS = {
  ci: `.forgejo .gitea .github .gitlab .gitlab-ci.yml .ci .woodpecker* .drone* .circleci .buildkite .travis.yml Jenkinsfile*
    azure-pipelines.yml bitbucket-pipelines.yml action.yml action.yaml .pre-commit-config.yaml .husky .githooks`,
  rules: `REVIEW.md AGENTS.md CLAUDE.md CLAUDE.local.md GEMINI.md CODEOWNERS .claude .agents .codex .cursor* .mcp.json
    .gitattributes .gitmodules .gitignore .ignore .rgignore`,
  secret: ".env .env.* *.pem *.key *.p12 id_rsa id_ed25519 .netrc .npmrc .pypirc",
};

const TOKEN_SHAPES =
  /-----BEGIN [A-Z ]*PRIVATE KEY|\b(AKIA[A-Z0-9]{16}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|sk-ant-[\w-]{20,}|[sr]k_live_\w{20,}|xox[abpr]-[\w-]{20,}|AIza[\w-]{35})/;

const REGULAR_FILE = /^100/;

export type Objection = keyof typeof OFF_LIMITS | "link";

/** For the CLI, so that the fixer learns of a refusal in time to decline that point alone. */
export const UNEDITABLE = Object.values(OFF_LIMITS)
  .flatMap((names) => names.split(/\s+/))
  .flatMap((name) => [`./**/${name}`, `./**/${name}/**`]);

/** Why the fixer's commit must not be pushed, nor shown as a patch. The commit is checked, not the model's word. */
export async function objectionTo(git: Git, from: string, to: string, redact: Redact): Promise<Objection | undefined> {
  const files = await changedFiles(git, from, to);
  const paths = files.flatMap(({ path, oldPath }) => [path, oldPath]);
  for (const kind of ["ci", "rules", "secret"] as const) {
    const offLimits = ignore({ allowRelativePaths: true }).add(OFF_LIMITS[kind].split(/\s+/));
    if (paths.some((path) => offLimits.ignores(path))) return kind;
  }
  if (files.some(({ newMode }) => !REGULAR_FILE.test(newMode))) return "link";

  // A rules file can be a symlink to a file of any name.
  const [before, after] = await Promise.all([readGuidance(git, from, paths), readGuidance(git, to, paths)]);
  if (!Bun.deepEquals(before.rules, after.rules)) return "rules";

  const added = [...paths, ...((await patchBetween(git, from, to)).match(/^\+.*/gm) ?? [])].join("\n");
  return TOKEN_SHAPES.test(added) || redact(added) !== added ? "secret" : undefined;
}
