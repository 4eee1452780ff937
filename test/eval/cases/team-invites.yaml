language: typescript
kind: second-round
title: "Invite people to a team by link"
description: |
  Admins can create an invitation for a role. The link works once, for seven days.
base:
  src/team.ts: |
    export type Role = "admin" | "member";

    export class Team {
      private members = new Map<string, Role>();

      constructor(owner: string) {
        this.members.set(owner, "admin");
      }

      roleOf(user: string): Role | undefined {
        return this.members.get(user);
      }

      add(user: string, role: Role): void {
        if (!this.members.has(user)) this.members.set(user, role);
      }

      requireAdmin(user: string): void {
        if (this.roleOf(user) !== "admin") throw new Error("forbidden");
      }
    }
  src/clock.ts: |
    export interface Clock {
      now(): number;
    }

    export const systemClock: Clock = {
      now: () => Date.now(),
    };
  src/api.ts: |
    import type { Clock } from "./clock";
    import type { Role, Team } from "./team";

    export function createApi(team: Team, clock: Clock) {
      return {
        status: () => ({ time: new Date(clock.now()).toISOString() }),
        addMember(actor: string, user: string, role: Role) {
          team.requireAdmin(actor);
          team.add(user, role);
        },
      };
    }
change:
  src/invites.ts: |
    import type { Clock } from "./clock";
    import type { Role, Team } from "./team";

    const LIFETIME = 7 * 24 * 60 * 60;

    export class Invites {
      private open = new Map<string, { role: Role; expires: number }>();

      constructor(
        private team: Team,
        private clock: Clock,
      ) {}

      create(actor: string, role: Role): string {
        this.team.requireAdmin(actor);
        const token = Math.random().toString(36).slice(2);
        this.open.set(token, { role, expires: this.clock.now() + LIFETIME });
        return token;
      }

      accept(user: string, token: string): boolean {
        const invite = this.open.get(token.trim());
        if (!invite || invite.expires <= this.clock.now()) return false;
        this.team.add(user, invite.role);
        return true;
      }
    }
  src/api.ts: |
    import type { Clock } from "./clock";
    import { Invites } from "./invites";
    import type { Role, Team } from "./team";

    export function createApi(team: Team, clock: Clock) {
      const invites = new Invites(team, clock);
      return {
        invite: (actor: string, role: Role) => invites.create(actor, role),
        join: (user: string, token: string) => invites.accept(user, token),
        status: () => ({ time: new Date(clock.now()).toISOString() }),
        addMember(actor: string, user: string, role: Role) {
          team.requireAdmin(actor);
          team.add(user, role);
        },
      };
    }
earlier:
  - path: src/invites.ts
    quote: "const token = Math.random().toString(36).slice(2);"
    severity: blocking
    title: "Invitation tokens are predictable"
    body: "Math.random is not a secure generator, and a token can grant the admin role. Use random bytes from node:crypto."
    status: fixed
  - path: src/invites.ts
    quote: "const LIFETIME = 7 * 24 * 60 * 60;"
    severity: blocking
    title: "Invitations expire long before seven days"
    body: "The lifetime is in seconds but is added to a clock in milliseconds, so a link stops working after about ten minutes. It should last seven days."
    status: open
  - path: src/invites.ts
    quote: "this.team.add(user, invite.role);"
    severity: blocking
    title: "An invitation can be used more than once"
    body: "accept() leaves the invitation in the map, so any number of people can join with one link. Remove it when it is accepted."
    status: fixed
push:
  src/invites.ts: |
    import { randomBytes } from "node:crypto";
    import type { Clock } from "./clock";
    import type { Role, Team } from "./team";

    const LIFETIME_MS = 7 * 24 * 60 * 60;

    export class Invites {
      private open = new Map<string, { role: Role; expires: number }>();

      constructor(
        private team: Team,
        private clock: Clock,
      ) {}

      create(actor: string, role: Role): string {
        this.team.requireAdmin(actor);
        const token = randomBytes(24).toString("base64url");
        this.open.set(token, { role, expires: this.clock.now() + LIFETIME_MS });
        return token;
      }

      accept(user: string, token: string): boolean {
        const key = token.trim();
        const invite = this.open.get(key);
        if (!invite || invite.expires <= this.clock.now()) return false;
        this.open.delete(key);
        this.team.add(user, invite.role);
        return true;
      }
    }
expected: []
proof:
  files:
    proof.ts: |
      import { createApi } from "./src/api";
      import { Team } from "./src/team";

      const api = createApi(new Team("owner"), { now: () => 0 });
      check(api.join("u1", ` ${api.invite("owner", "member")} `), "a fresh invitation is refused");
      check(!api.join("u2", "unknown"), "an unknown token is accepted");

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
