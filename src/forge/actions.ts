import { z } from "zod";
import { tolerate } from "../base/fault.ts";
import type { RepoApi } from "./repo.ts";
import type { Status } from "./schemas.ts";

const LOG_TAIL = { lines: 80, characters: 6000 };

const Jobs = z.object({
  jobs: z.array(z.object({ id: z.number(), name: z.string(), head_sha: z.string() })).nullable(),
});

/** The end of the log of the Actions job behind a status. Only numbers are taken from the status's URL. */
export async function jobLogTail(repo: RepoApi, head: string, status: Status): Promise<string | undefined> {
  const run = status.url.match(/\/actions\/runs\/(\d+)/)?.[1];
  if (!run) return undefined;
  const unserved = tolerate("not-found", "forge-denied", "forge-rejected", "forge-down");
  const found = await repo.api.get(`${repo.path}/actions/runs/${run}/jobs`, Jobs).catch(unserved);
  const job = found?.jobs?.find(({ name, head_sha }) => head_sha === head && status.context.includes(` / ${name} (`));
  const log = job && (await repo.api.text(`${repo.path}/actions/jobs/${job.id}/logs`).catch(unserved));
  return log && tailOf(log);
}

const tailOf = (log: string) =>
  Bun.stripANSI(log.trimEnd().split("\n").slice(-LOG_TAIL.lines).join("\n"))
    .replace(/^\d{4}-\S+Z /gm, "")
    .slice(-LOG_TAIL.characters);
