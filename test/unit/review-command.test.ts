import { expect, test } from "bun:test";
import { exitCodeOf } from "../../src/cli/review/report.ts";
import { parseTarget } from "../../src/cli/review/target.ts";

test.each([
  "https://git.example.com/acme/shop.js/pulls/12",
  "http://forgejo:3000/tools/git/acme/shop.js/pulls/12/",
  "https://git.example.com/acme/shop.js/pulls/12/files?style=split#issuecomment-7",
  "https://git.example.com/acme/shop.js/pulls/12.diff",
  " acme/shop.js#12\n",
])("%p names the pull request", (text) => expect(parseTarget(text)).toEqual({ repo: "acme/shop.js", number: 12 }));

test("owner/name stands for all of a repository's pull requests", () => {
  expect(parseTarget("acme/shop")).toEqual({ repo: "acme/shop" });
});

test.each(["", "shop", "acme/..", "../shop", "acme/shop#0", "https://git.example.com/acme/shop/issues/12"])(
  "%p is refused with the forms that work",
  (text) => expect(() => parseTarget(text)).toThrow("acme/shop#12"),
);

test("the exit code is the worst of the reviews: an error, then a blocker, then an unread part", () => {
  const harmless = [{ verdict: "looks-good" }, { verdict: "nits" }, { verdict: "skipped" }, { verdict: null }];
  const worse = [{ verdict: "incomplete" }, { verdict: "blocking" }, { verdict: null, error: "It failed" }];

  expect([0, 1, 2, 3].map((count) => exitCodeOf([...harmless, ...worse.slice(0, count)]))).toEqual([0, 3, 1, 2]);
});
