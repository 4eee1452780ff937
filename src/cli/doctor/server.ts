import { createHmac } from "node:crypto";
import { rootCertificates } from "node:tls";
import { z } from "zod";
import type { Settings } from "../../base/settings.ts";
import { SECOND } from "../../base/time.ts";
import { fail, type Outcome, ok, warn } from "./report.ts";

const Health = z.object({
  status: z.string(),
  problems: z.array(z.object({ link: z.string(), message: z.string() })),
  probed: z.boolean().optional(),
});

export const sign = (body: string, secret: string) => createHmac("sha256", secret).update(body).digest("hex");

/** A server that may be running at `url`. */
export class RunningServer {
  constructor(
    readonly url: string,
    private readonly settings: Settings,
  ) {}

  static local(settings: Settings): RunningServer {
    const { HOST, PORT } = settings;
    const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[HOST] ?? HOST;
    return new RunningServer(`http://${host.includes(":") ? `[${host}]` : host}:${PORT}`, settings);
  }

  /** Nothing, when what answers there is not the bot. */
  async health(probe?: string): Promise<z.infer<typeof Health> | undefined> {
    const response = await this.#fetch(probe ? `healthz?probe=${probe}` : "healthz");
    return Health.safeParse(await response?.json().catch(() => undefined)).data;
  }

  /** Sends an event of no interest. */
  async accepts(secret: string): Promise<boolean> {
    const body = "{}";
    const headers = {
      "content-type": "application/json",
      "x-gitea-event": "push",
      "x-gitea-event-type": "push",
      "x-gitea-signature": sign(body, secret),
    };
    const status = (await this.#fetch("webhook", { method: "POST", headers, body }))?.status;
    return status !== 401 && status !== 404;
  }

  #fetch(path: string, init?: RequestInit): Promise<Response | undefined> {
    const ca = this.settings.CA_FILE?.text;
    const tls = ca ? { ca: [...rootCertificates, ca] } : undefined;
    const signal = AbortSignal.timeout(5 * SECOND);
    return fetch(`${this.url}/${path}`, { ...init, tls, signal, redirect: "manual" }).catch(() => undefined);
  }
}

export async function checkServer(settings: Settings): Promise<Outcome> {
  const server = RunningServer.local(settings);
  const health = await server.health();
  if (!health) {
    return { notes: [warn(`The bot is not running at ${server.url}`, "Start it: docker compose up -d, or npm start")] };
  }
  const notes = health.problems.map(({ link, message }) =>
    warn(`The server reports a broken link, ${link}: ${message}`, "Mend it. The server tries again by itself"),
  );
  if (settings.WEBHOOK_SECRET && !(await server.accepts(settings.WEBHOOK_SECRET))) {
    const remedy = "It was started with other settings. Restart it: docker compose up -d, or npm start";
    notes.push(fail(`The server at ${server.url} does not accept WEBHOOK_SECRET`, remedy));
  }
  return { notes: notes.length > 0 ? notes : [ok(`Running at ${server.url}`)] };
}
