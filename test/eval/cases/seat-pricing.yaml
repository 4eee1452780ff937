language: typescript
kind: race
title: "Price seats through the fare service"
description: |
  Replaces the flat price with a quote from the fare service, which takes the row and the customer's tier into account.
base:
  src/show.ts: |
    export interface Hold {
      customer: string;
      cents: number;
    }

    export class Show {
      readonly holds = new Map<string, Hold>();

      constructor(
        readonly id: string,
        readonly seats: ReadonlySet<string>,
      ) {}

      isFree(seat: string): boolean {
        return this.seats.has(seat) && !this.holds.has(seat);
      }

      available(): string[] {
        return [...this.seats].filter((seat) => this.isFree(seat));
      }
    }
  src/services.ts: |
    export interface Services {
      fares: { quote(show: string, seat: string, customer: string): Promise<number> };
      outbox: { push(message: { to: string; text: string }): void };
    }
  src/booking.ts: |
    import type { Services } from "./services";
    import type { Show } from "./show";

    const FLAT_CENTS = 3500;

    export async function reserve(services: Services, show: Show, seat: string, customer: string) {
      if (!show.isFree(seat)) return undefined;
      const hold = { customer, cents: FLAT_CENTS };
      show.holds.set(seat, hold);
      services.outbox.push({ to: customer, text: `Seat ${seat} is yours.` });
      return hold;
    }

    export function release(show: Show, seat: string, customer: string): boolean {
      return show.holds.get(seat)?.customer === customer && show.holds.delete(seat);
    }
  src/api.ts: |
    import { reserve } from "./booking";
    import type { Services } from "./services";
    import type { Show } from "./show";

    export function createApi(services: Services, shows: Map<string, Show>) {
      return async (customer: string, body: { show: string; seat: string }) => {
        const show = shows.get(body.show);
        if (!show) return { status: 404 };
        try {
          const hold = await reserve(services, show, body.seat, customer);
          return hold ? { status: 201, cents: hold.cents } : { status: 409 };
        } catch (error) {
          console.error(error);
          return { status: 503 };
        }
      };
    }
change:
  src/booking.ts: |
    import type { Services } from "./services";
    import type { Show } from "./show";

    export async function reserve(services: Services, show: Show, seat: string, customer: string) {
      if (!show.isFree(seat)) return undefined;
      const cents = await services.fares.quote(show.id, seat, customer);
      const hold = { customer, cents };
      show.holds.set(seat, hold);
      const price = (cents / 100).toFixed(2);
      services.outbox.push({ to: customer, text: `Seat ${seat} is yours for $${price}.` });
      return hold;
    }

    export function release(show: Show, seat: string, customer: string): boolean {
      return show.holds.get(seat)?.customer === customer && show.holds.delete(seat);
    }
expected:
  - path: src/booking.ts
    quote: "const cents = await services.fares.quote(show.id, seat, customer);"
    also:
      ["show.holds.set(seat, hold);", "if (!show.isFree(seat)) return undefined;", "const hold = { customer, cents };"]
    severity: blocking
    why: "Two requests for one seat both pass isFree while the quote is awaited, so both customers are confirmed and the second hold overwrites the first."
proof:
  files:
    proof.ts: |
      import { reserve } from "./src/booking";
      import { Show } from "./src/show";

      const services = { fares: { quote: async () => 4000 }, outbox: { push() {} } };
      const show = new Show("s1", new Set(["A1"]));
      const holds = await Promise.all(["c1", "c2"].map((customer) => reserve(services, show, "A1", customer)));
      check(holds.filter(Boolean).length === 1, "two customers were both given seat A1");

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
