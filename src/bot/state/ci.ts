import type { Status } from "../../forge/schemas.ts";

const OWN_PREFIX = "reviewer/";
const HARMLESS = ["success", "warning", "skipped"];

export type CiState = "none" | "pending" | "failed" | "green";

/** One commit can head pull requests into two branches, with a verdict for each. */
export const ownContext = (base: string) => `${OWN_PREFIX}${base}`;

export const isOwnContext = (context: string) => context.startsWith(OWN_PREFIX);

export const checksOf = (statuses: Status[]) => statuses.filter(({ context }) => !isOwnContext(context));

/** The forge accepts any word as a state, and an unknown one is no success. */
export const hasFailed = ({ state }: Status) => state !== "pending" && !HARMLESS.includes(state);

export function ciState(statuses: Status[]): CiState {
  const checks = checksOf(statuses);
  if (checks.length === 0) return "none";
  if (checks.some(({ state }) => state === "pending")) return "pending";
  return checks.some(hasFailed) ? "failed" : "green";
}
