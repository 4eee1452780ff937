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

export const patchBetween = (git: Git, from: string, to: string) =>
  git.text(["diff-tree", "-p", "--text", "--no-ext-diff", "--no-textconv", from, to]);
