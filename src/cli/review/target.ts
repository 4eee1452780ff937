import { Fault } from "../../base/fault.ts";

export interface Target {
  repo: string;
  number?: number;
}

const REPO = String.raw`(?<repo>[\w-][\w.-]*/(?!\.+(?:[/#]|$))[\w.-]+)`;
const NUMBER = String.raw`(?<number>[1-9]\d{0,14})`;
const SHORT_FORM = new RegExp(`^${REPO}(?:#${NUMBER})?$`);
/** The forge may stand under a sub-path, and the URL may be that of one of the pull request's tabs. */
const PULL_PATH = new RegExp(`/${REPO}/pulls/${NUMBER}(?:[/.]|$)`);

/** A URL's host is left out on purpose: the token goes to FORGE_URL and nowhere else. */
export function parseTarget(text: string): Target {
  const given = text.trim();
  const match = /^https?:\/\//i.test(given) ? URL.parse(given)?.pathname.match(PULL_PATH) : given.match(SHORT_FORM);
  const { repo, number } = match?.groups ?? {};
  if (repo) return number ? { repo, number: Number(number) } : { repo };
  throw new Fault(
    "input",
    "The target is not understood. Give a pull request's URL, such as https://git.example.com/acme/shop/pulls/12, " +
      "or acme/shop#12, or acme/shop for all that are open. For the current branch give none, and name its base with --base",
  );
}
