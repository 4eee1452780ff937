/** @jsxImportSource hono/jsx */
import { Hono } from "hono";
import { basicAuth } from "hono/basic-auth";
import { timingSafeEqual } from "hono/utils/buffer";
import type { Health } from "../../base/health.ts";
import type { Settings } from "../../base/settings.ts";
import type { Store } from "../../store/store.ts";

interface Parts {
  store: Store;
  health: Health;
  settings: Settings;
  password: string;
}

export function dashboard({ health, password }: Parts): Hono {
  return new Hono()
    .use(basicAuth({ realm: "reviewer", verifyUser: (_anyone, given) => timingSafeEqual(given, password) }))
    .get("/", (c) =>
      c.html(
        <ul>
          {health.problems.map(({ link, message }) => (
            <li>
              {link}: {message}
            </li>
          ))}
        </ul>,
      ),
    );
}
