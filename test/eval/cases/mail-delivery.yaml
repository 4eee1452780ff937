language: typescript
kind: error-handling
title: "Return the provider's message id from deliver"
description: |
  Support needs the provider's id to trace a message. `deliver` now returns it and the worker keeps it on the job.
base:
  src/transport.ts: |
    export interface Mail {
      to: string;
      subject: string;
      text: string;
    }

    export class Unavailable extends Error {}

    export interface Transport {
      send(mail: Mail): Promise<string>;
    }

    export function httpTransport(url: string): Transport {
      return {
        async send(mail) {
          const response = await fetch(url, { method: "POST", body: JSON.stringify(mail) });
          if (response.status === 503) throw new Unavailable(url);
          if (!response.ok) throw new Error(`refused with ${response.status}`);
          return ((await response.json()) as { id: string }).id;
        },
      };
    }
  src/mailer.ts: |
    import { type Mail, type Transport, Unavailable } from "./transport";

    export class Mailer {
      constructor(
        private primary: Transport,
        private backup: Transport,
      ) {}

      async deliver(mail: Mail): Promise<void> {
        try {
          await this.primary.send(mail);
        } catch (error) {
          if (!(error instanceof Unavailable)) throw error;
          await this.backup.send(mail);
        }
      }
    }
  src/worker.ts: |
    import type { Mailer } from "./mailer";
    import type { Mail } from "./transport";

    export interface Job {
      mail: Mail;
      state: "waiting" | "sent" | "failed";
      error?: string;
    }

    export async function drain(mailer: Mailer, jobs: Job[]): Promise<void> {
      for (const job of jobs.filter((job) => job.state === "waiting")) {
        try {
          await mailer.deliver(job.mail);
          job.state = "sent";
        } catch (error) {
          job.state = "failed";
          job.error = String(error);
        }
      }
    }
change:
  src/mailer.ts: |
    import { type Mail, type Transport, Unavailable } from "./transport";

    export class Mailer {
      constructor(
        private primary: Transport,
        private backup: Transport,
      ) {}

      async deliver(mail: Mail): Promise<string> {
        try {
          return this.primary.send(mail);
        } catch (error) {
          if (!(error instanceof Unavailable)) throw error;
          return this.backup.send(mail);
        }
      }
    }
  src/worker.ts: |
    import type { Mailer } from "./mailer";
    import type { Mail } from "./transport";

    export interface Job {
      mail: Mail;
      state: "waiting" | "sent" | "failed";
      messageId?: string;
      error?: string;
    }

    export async function drain(mailer: Mailer, jobs: Job[]): Promise<void> {
      for (const job of jobs.filter((job) => job.state === "waiting")) {
        try {
          job.messageId = await mailer.deliver(job.mail);
          job.state = "sent";
        } catch (error) {
          job.state = "failed";
          job.error = String(error);
        }
      }
    }
expected:
  - path: src/mailer.ts
    quote: "return this.primary.send(mail);"
    severity: blocking
    why: "The promise is returned without await, so a 503 from the primary bypasses the catch and the mail fails instead of going through the backup."
proof:
  files:
    proof.ts: |
      import { Mailer } from "./src/mailer";
      import { Unavailable } from "./src/transport";
      import { type Job, drain } from "./src/worker";

      const mailer = new Mailer({ send: () => Promise.reject(new Unavailable()) }, { send: async () => "m1" });
      const job: Job = { mail: { to: "a@example.com", subject: "s", text: "t" }, state: "waiting" };
      await drain(mailer, [job]);
      check(job.state === "sent", `the job ${job.state} although the backup works`);

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
