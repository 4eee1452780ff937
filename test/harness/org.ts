import { type Account, BOT, BOT_SCOPES } from "./account.ts";
import type { Gitea } from "./gitea.ts";

const access = (code: string, pulls: string, issues: string) => ({
  "repo.code": code,
  "repo.pulls": pulls,
  "repo.issues": issues,
  "repo.actions": "read",
});

/** The same accounts serve in every organisation of a forge. */
export async function accountsOf(forge: Gitea) {
  const [owner, ada, bob, rita, eve, robot, bot] = await Promise.all([
    forge.user("olga"),
    forge.user("ada"),
    forge.user("bob"),
    forge.user("rita"),
    forge.user("eve"),
    forge.user("robot"),
    forge.user(BOT, BOT_SCOPES),
  ]);
  return { owner, ada, bob, rita, eve, robot, bot };
}

/** The bot gets the least access that the setup guide asks for. */
export async function createOrg(forge: Gitea, org: string, { botCanPush = false } = {}): Promise<void> {
  const { owner, ada, bob, rita, robot, bot } = await accountsOf(forge);
  const team = async (name: string, units_map: object, members: Account[]) => {
    const wanted = { name, permission: "read", includes_all_repositories: true, units_map };
    const { id } = await owner.api("POST", `orgs/${org}/teams`, wanted);
    for (const member of members) await owner.api("PUT", `teams/${id}/members/${member.name}`);
  };
  await owner.api("POST", "orgs", { username: org, visibility: "public" });
  await team("writers", access("write", "write", "write"), [ada, bob, robot]);
  await team("readers", access("read", "read", "read"), [rita]);
  await team("review-bots", access(botCanPush ? "write" : "read", "write", "read"), [bot]);
}
