import { Git } from "./git.ts";

interface NewCommit {
  message: string;
  name: string;
  email: string;
}

/** Commits what was edited in a worktree, if anything. `git add -A` would also commit the absence of its ignore files. */
export async function commitEdits(dir: string, { message, name, email }: NewCommit): Promise<string | undefined> {
  const git = new Git(dir);
  const input = await git.text(["ls-files", "-z", "--modified", "--others"]);
  if (!input) return undefined;
  await git.run(["update-index", "--add", "--verbose", "-z", "--stdin"], { input });
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  return git.line(["commit-tree", await git.line(["write-tree"]), "-p", "HEAD"], { env, input: `${message}\n` });
}

const PATCH = ["diff-tree", "-p", "--no-ext-diff", "--no-textconv"];

/** A browser turns CRLF into LF, and a post holds nothing but printable UTF-8. */
const LOST_IN_A_POST = /[^\P{Cc}\n\t]|\uFFFD/u;

export const textPatch = (git: Git, from: string, to: string) => git.text([...PATCH, "--text", from, to]);

/** A patch that still applies after it was copied from a web page: as text if that can be, else in git's binary form. */
export async function portablePatch(git: Git, from: string, to: string): Promise<string> {
  const patch = await textPatch(git, from, to);
  if (!LOST_IN_A_POST.test(patch)) return patch;
  return git.text(["-c", "diff.default.binary=true", ...PATCH, "--binary", from, to]);
}
