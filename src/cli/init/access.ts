import { Fault } from "../../base/fault.ts";
import { LABELS } from "../../bot/labels.ts";
import { Admin, type Team } from "../../forge/admin.ts";
import type { Plan } from "./plan.ts";
import type { Setup } from "./setup.ts";

const pushWarning = (bot: string, where: string) =>
  `${bot} can push to every unprotected branch of ${where}, and so can anyone who gets its token. A push runs CI with the repository's secrets. Only statuses and fixes need this; --no-allow-push takes it back.`;

export function planAccess(plan: Plan, setup: Setup, bot: string): Promise<void> {
  const { org } = setup.target;
  return org ? planTeam(plan, setup, org, bot) : planCollaborator(plan, setup, bot);
}

async function planTeam(plan: Plan, { api, target, options }: Setup, org: string, bot: string): Promise<void> {
  const admin = new Admin(api);
  const name = `${bot}-bot`;
  const team = await admin.team(org, name);
  const members = team ? await admin.teamMembers(team) : [];
  if (members.some((member) => member !== bot)) {
    throw new Fault("input", `The team ${name} of ${org} has other members, whose access init leaves alone. Rename it`);
  }

  const pushes = options.allowPush ?? team?.units_map?.["repo.code"] === "write";
  const code = pushes ? "write" : "read";
  const wanted = {
    name,
    includes_all_repositories: target.place === org || team?.includes_all_repositories === true,
    // Labels take write access to pull requests. Issues are read where a pull request links them, actions for CI logs.
    units_map: { "repo.code": code, "repo.pulls": "write", "repo.issues": "read", "repo.actions": "read" },
  };
  const granted = Object.entries(team?.units_map ?? {}).filter(([, level]) => level !== "none");
  const isRight =
    team?.includes_all_repositories === wanted.includes_all_repositories &&
    Bun.deepEquals(Object.fromEntries(granted), wanted.units_map);
  if (!isRight) {
    const scope = wanted.includes_all_repositories ? `all of ${org}` : `chosen repositories of ${org}`;
    const access = `code ${code}, pull requests write, issues read, actions read`;
    plan.add(`${team ? "Change" : "Create"} the team ${name}, for ${scope}: ${access}`, () =>
      admin.saveTeam(org, { ...wanted, id: team?.id }),
    );
  }

  const saved = async (): Promise<Team> => {
    const found = team ?? (await admin.team(org, name));
    if (!found) throw new Fault("forge-rejected", `The forge did not keep the team ${name}`);
    return found;
  };
  if (!members.includes(bot)) plan.add(`Add ${bot} to ${name}`, async () => admin.addTeamMember(await saved(), bot));
  if (!wanted.includes_all_repositories && !(team && (await admin.teamHasRepo(team, target.place)))) {
    plan.add(`Add ${target.place} to ${name}`, async () => admin.addTeamRepo(await saved(), target.place));
  }
  if (pushes) plan.warn(pushWarning(bot, `the repositories of the team ${name}`));
}

/** A user's repository has no teams, and a collaborator who may label may also push. */
async function planCollaborator(plan: Plan, { api, target, options }: Setup, bot: string): Promise<void> {
  const admin = new Admin(api);
  const current = await admin.collaboration(target.place, bot);
  const level = (options.allowPush ?? current === "write") ? "write" : "read";
  if (current !== level) {
    plan.add(`Give ${bot} ${level} access to ${target.place}`, () => admin.setCollaboration(target.place, bot, level));
  }
  plan.warn(
    level === "write"
      ? pushWarning(bot, target.place)
      : `In a user's repository, ${bot} can review and reply but cannot set labels: that would take write access to the code too. For labels, move ${target.place} to an organisation, or add --allow-push.`,
  );
}

export async function planLabels(plan: Plan, { api, target: { place, org } }: Setup): Promise<void> {
  const admin = new Admin(api);
  // A repository shows its organisation's labels, but does not list them.
  const present = (await Promise.all([...new Set([place, org ?? place])].map((p) => admin.labelNames(p)))).flat();
  for (const label of Object.values(LABELS).filter(({ name }) => !present.includes(name))) {
    plan.add(`Create the label ${label.name} in ${place}`, () => admin.createLabel(place, label));
  }
}
