import { BOT } from "../harness/account.ts";
import { Clone } from "../harness/clone.ts";
import { startGitea } from "../harness/gitea.ts";
import { scratchDir } from "../harness/processes.ts";
import { Pull } from "../harness/pull.ts";
import { Repo } from "../harness/repo.ts";
import type { ServerLog } from "../harness/server-log.ts";

const ORG = "acme";
const REPO = `${ORG}/shop`;
export const BRANCH = "paging";
export const FILE = "pages.js";

const BEFORE = {
  "README.md": "# shop\n\nThe catalogue of a small shop.\n",
  "catalogue.js": "export function catalogue(products) {\n  return { products };\n}\n",
};

const AFTER = {
  [FILE]: `const PAGE_SIZE = 10;

export function pageCount(total) {
  return Math.floor(total / PAGE_SIZE);
}

export function pageOf(items, page) {
  return items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
}
`,
  "catalogue.js": `import { pageCount, pageOf } from "./${FILE}";

export function catalogue(products, page = 1) {
  return { products: pageOf(products, page), hasNext: page < pageCount(products.length) };
}
`,
};

/** A throwaway forge with one repository, and no trace of the bot until `reviewer init` has run. */
export async function openShop() {
  const forge = await startGitea();
  const author = await forge.user("demo");
  await author.api("POST", "orgs", { username: ORG, visibility: "public" });
  const { id } = await author.api("POST", `orgs/${ORG}/repos`, { name: "shop", default_branch: "main" });
  const repo = new Repo({ admin: forge.admin, owner: author }, id, REPO);

  const clone = await Clone.in(scratchDir("demo"), author);
  await clone.git("init", "-q", "--initial-branch=main");
  await clone.git("remote", "add", "origin", `${repo.url}.git`);
  await clone.commit(BEFORE, { message: "List the products" });
  await clone.git("push", "-q", "origin", "main");

  return {
    forge,
    author,
    clone,
    /** The arguments of the `init` that sets the bot up here. It takes the admin's token on stdin. */
    init: (botUrl: string) => [
      ...["init", ORG, "--forge-url", forge.url],
      ...["--webhook-url", botUrl, "--admin-token-file", "-"],
    ],

    /** Opens a pull request that has a real bug. */
    async openPull(): Promise<Pull> {
      const title = "Show the catalogue in pages";
      await clone.git("checkout", "-q", "-b", BRANCH);
      await clone.commit(AFTER, { message: title });
      await clone.git("push", "-q", "--set-upstream", "origin", BRANCH);
      const wanted = { title, body: "Ten products to a page, with a link to the next.", base: "main", head: BRANCH };
      return new Pull(repo, (await author.api("POST", `${repo.path}/pulls`, wanted)).number);
    },
  };
}

/** Waits for the bot's first review. A comment in its place is the bot saying why there is none. */
export function firstReview(pull: Pull, log: ServerLog) {
  return log.changes.until(async () => {
    const { reviews, comments } = await pull.posts(BOT);
    const [broken] = log.matching({ msg: "A link is broken", level: "error" });
    const obstacle = comments[0]?.text ?? broken?.cause;
    if (!reviews[0] && obstacle) throw new Error(`There is no review:\n${obstacle}`);
    return reviews[0];
  });
}
