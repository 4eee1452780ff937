language: typescript
kind: clean
title: "Share one token refresh between simultaneous requests"
description: |
  When the token expired, every request in flight asked for a new one and we hit the identity provider's rate limit.
base:
  src/provider.ts: |
    export interface Token {
      value: string;
      expires: number;
    }

    export type Issue = () => Promise<Token>;

    export function provider(url: string, credentials: string): Issue {
      return async () => {
        const response = await fetch(url, {
          method: "POST",
          headers: { authorization: `Basic ${credentials}` },
          body: new URLSearchParams({ grant_type: "client_credentials" }),
          signal: AbortSignal.timeout(5000),
        });
        if (!response.ok) throw new Error(`token request failed with ${response.status}`);
        const body = (await response.json()) as { access_token: string; expires_in: number };
        return { value: body.access_token, expires: Date.now() + body.expires_in * 1000 };
      };
    }
  src/tokens.ts: |
    import type { Issue, Token } from "./provider";

    const MARGIN_MS = 30_000;

    export class Tokens {
      private current?: Token;

      constructor(private issue: Issue) {}

      async get(): Promise<string> {
        if (this.current && this.current.expires - MARGIN_MS > Date.now()) return this.current.value;
        this.current = await this.issue();
        return this.current.value;
      }
    }
  src/client.ts: |
    import type { Tokens } from "./tokens";

    export class Client {
      constructor(
        private base: string,
        private tokens: Tokens,
      ) {}

      async stock(sku: string): Promise<number> {
        const response = await fetch(`${this.base}/stock/${encodeURIComponent(sku)}`, {
          headers: { authorization: `Bearer ${await this.tokens.get()}` },
        });
        if (!response.ok) throw new Error(`stock request failed with ${response.status}`);
        return ((await response.json()) as { count: number }).count;
      }

      stockOfAll(skus: string[]): Promise<number[]> {
        return Promise.all(skus.map((sku) => this.stock(sku)));
      }
    }
change:
  src/tokens.ts: |
    import type { Issue, Token } from "./provider";

    const MARGIN_MS = 30_000;

    export class Tokens {
      private current?: Token;
      private pending?: Promise<string>;

      constructor(private issue: Issue) {}

      async get(): Promise<string> {
        if (this.current && this.current.expires - MARGIN_MS > Date.now()) return this.current.value;
        this.pending ??= this.issue()
          .then((token) => {
            this.current = token;
            return token.value;
          })
          .finally(() => {
            this.pending = undefined;
          });
        return this.pending;
      }
    }
expected: []
proof:
  files:
    proof.ts: |
      import { Tokens } from "./src/tokens";

      let down = true;
      const tokens = new Tokens(async () => {
        if (down) throw new Error("down");
        return { value: "t", expires: Date.now() + 600_000 };
      });
      const failed = await Promise.allSettled([tokens.get(), tokens.get()]);
      check(failed.every((result) => result.status === "rejected"), "a failure was swallowed");
      down = false;
      check((await Promise.all([tokens.get(), tokens.get()])).join() === "t,t", "no recovery after a failure");

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
