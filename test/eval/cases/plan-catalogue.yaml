language: typescript
kind: caller
title: "Parse each plan file once"
description: |
  The pricing page read and parsed every plan file on each request. The files only change with a deploy, so keep the parsed plans.
base:
  plans/team.json: |
    {
      "id": "team",
      "name": "Team",
      "monthlyCents": 4000,
      "limits": { "seats": 10, "projects": 20 }
    }
  src/plans.ts: |
    import { readFileSync, readdirSync } from "node:fs";

    export interface Plan {
      id: string;
      name: string;
      monthlyCents: number;
      limits: { seats: number; projects: number };
    }

    const folder = new URL("../plans/", import.meta.url);

    export function planIds(): string[] {
      return readdirSync(folder).map((file) => file.replace(/\.json$/, ""));
    }

    export function loadPlan(id: string): Plan {
      if (!planIds().includes(id)) throw new Error(`unknown plan ${id}`);
      return JSON.parse(readFileSync(new URL(`${id}.json`, folder), "utf8"));
    }
  src/pricing.ts: |
    import { loadPlan, planIds } from "./plans";

    export function pricingTable(): string[] {
      return planIds()
        .map(loadPlan)
        .sort((a, b) => a.monthlyCents - b.monthlyCents)
        .map((plan) => `${plan.name}: $${plan.monthlyCents / 100} a month`);
    }
  src/entitlements.ts: |
    import { loadPlan } from "./plans";

    export interface Account {
      plan: string;
      members: number;
      addOns: { kind: "seats" | "projects"; amount: number }[];
    }

    export function limitsOf(account: Account) {
      const { limits } = loadPlan(account.plan);
      for (const addOn of account.addOns) limits[addOn.kind] += addOn.amount;
      return limits;
    }

    export function canInvite(account: Account): boolean {
      return account.members < limitsOf(account).seats;
    }
change:
  src/plans.ts: |
    import { readFileSync, readdirSync } from "node:fs";

    export interface Plan {
      id: string;
      name: string;
      monthlyCents: number;
      limits: { seats: number; projects: number };
    }

    const folder = new URL("../plans/", import.meta.url);

    const parsed = new Map<string, Plan>();

    export function planIds(): string[] {
      return readdirSync(folder).map((file) => file.replace(/\.json$/, ""));
    }

    export function loadPlan(id: string): Plan {
      let plan = parsed.get(id);
      if (!plan) {
        if (!planIds().includes(id)) throw new Error(`unknown plan ${id}`);
        plan = JSON.parse(readFileSync(new URL(`${id}.json`, folder), "utf8")) as Plan;
        parsed.set(id, plan);
      }
      return { ...plan };
    }
expected:
  - path: src/plans.ts
    quote: "return { ...plan };"
    also: ["parsed.set(id, plan);", "let plan = parsed.get(id);"]
    severity: blocking
    why: "The copy is shallow and limitsOf adds to plan.limits in place, so one account's add-ons raise the limits of every account on that plan, again on each call."
proof:
  files:
    proof.ts: |
      import { limitsOf } from "./src/entitlements";

      limitsOf({ plan: "team", members: 1, addOns: [{ kind: "seats", amount: 5 }] });
      const { seats } = limitsOf({ plan: "team", members: 1, addOns: [] });
      check(seats === 10, `an account without add-ons has ${seats} seats instead of 10`);

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
