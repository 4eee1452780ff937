language: typescript
kind: security
title: "Cache the project dashboard for a minute"
description: |
  The dashboard is polled by every open tab and scans all issues each time. A minute of staleness is acceptable.
base:
  src/db.ts: |
    export interface Project {
      org: string;
      slug: string;
      issues: { title: string; open: boolean }[];
    }

    export class Db {
      private projects: Project[] = [];

      create(project: Project): void {
        if (this.find(project.org, project.slug)) throw new Error("name taken");
        this.projects.push(project);
      }

      find(org: string, slug: string): Project | undefined {
        return this.projects.find((p) => p.org === org && p.slug === slug);
      }
    }
  src/ttl.ts: |
    export class Ttl<T> {
      private entries = new Map<string, { value: T; until: number }>();

      constructor(private ms: number) {}

      remember(key: string, compute: () => T): T {
        const entry = this.entries.get(key);
        if (entry && entry.until > Date.now()) return entry.value;
        const value = compute();
        this.entries.set(key, { value, until: Date.now() + this.ms });
        return value;
      }
    }
  src/dashboard.ts: |
    import type { Project } from "./db";

    export interface Dashboard {
      open: number;
      latest: string[];
    }

    export function dashboard(project: Project): Dashboard {
      const open = project.issues.filter((issue) => issue.open);
      return { open: open.length, latest: open.slice(-5).map((issue) => issue.title) };
    }
  src/api.ts: |
    import { dashboard } from "./dashboard";
    import type { Db } from "./db";

    export interface Session {
      user: string;
      org: string;
    }

    export function createApi(db: Db) {
      return {
        getDashboard(session: Session, slug: string) {
          const project = db.find(session.org, slug);
          if (!project) return { status: 404 };
          return { status: 200, body: dashboard(project) };
        },
      };
    }
change:
  src/api.ts: |
    import { type Dashboard, dashboard } from "./dashboard";
    import type { Db } from "./db";
    import { Ttl } from "./ttl";

    export interface Session {
      user: string;
      org: string;
    }

    export function createApi(db: Db) {
      const dashboards = new Ttl<Dashboard>(60_000);
      return {
        getDashboard(session: Session, slug: string) {
          const project = db.find(session.org, slug);
          if (!project) return { status: 404 };
          const body = dashboards.remember(project.slug, () => dashboard(project));
          return { status: 200, body };
        },
      };
    }
expected:
  - path: src/api.ts
    quote: "const body = dashboards.remember(project.slug, () => dashboard(project));"
    severity: blocking
    why: "Slugs are unique only within an organisation, so an organisation with a project of the same slug is served another organisation's issue titles."
proof:
  files:
    proof.ts: |
      import { createApi } from "./src/api";
      import { Db } from "./src/db";

      const db = new Db();
      db.create({ org: "a", slug: "web", issues: [{ title: "private to a", open: true }] });
      db.create({ org: "b", slug: "web", issues: [] });
      const api = createApi(db);
      api.getDashboard({ user: "1", org: "a" }, "web");
      const { body } = api.getDashboard({ user: "2", org: "b" }, "web");
      check(body?.open === 0, `organisation b sees ${JSON.stringify(body)}`);

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
