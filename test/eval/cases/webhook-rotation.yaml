language: javascript
kind: security
title: "Support rotating the webhook secret"
description: |
  During a rotation the provider signs with either secret for up to a day. Set WEBHOOK_SECRET_PREVIOUS for that day and remove it afterwards.
base:
  package.json: |
    {
      "name": "payment-hooks",
      "private": true,
      "type": "module"
    }
  src/config.js: |
    export function loadConfig(env) {
      const text = (name) => (env[name] ?? "").trim();
      const required = (name) => {
        if (!text(name)) throw new Error(`${name} is required`);
        return text(name);
      };
      return {
        port: Number(text("PORT") || 8080),
        logLevel: text("LOG_LEVEL") || "info",
        secret: required("WEBHOOK_SECRET"),
      };
    }
  src/signature.js: |
    import { createHmac, timingSafeEqual } from "node:crypto";

    export function matches(secret, body, signature) {
      const expected = createHmac("sha256", secret).update(body).digest();
      const given = Buffer.from(signature ?? "", "hex");
      return given.length === expected.length && timingSafeEqual(given, expected);
    }
  src/hooks.js: |
    import { matches } from "./signature.js";

    export function receive(config, orders, { headers, body }) {
      if (!matches(config.secret, body, headers["x-signature"])) return 401;
      const event = JSON.parse(body);
      const order = orders.get(event.order);
      if (!order) return 404;
      if (event.type === "payment.succeeded") order.state = "paid";
      if (event.type === "payment.refunded") order.state = "refunded";
      return 204;
    }
  src/server.js: |
    import { createServer } from "node:http";
    import { text } from "node:stream/consumers";
    import { loadConfig } from "./config.js";
    import { receive } from "./hooks.js";

    export function start(orders) {
      const config = loadConfig(process.env);
      return createServer(async (request, response) => {
        try {
          const body = await text(request);
          response.statusCode = receive(config, orders, { headers: request.headers, body });
        } catch (error) {
          console.error(error);
          response.statusCode = 500;
        }
        response.end();
      }).listen(config.port);
    }
change:
  src/config.js: |
    export function loadConfig(env) {
      const text = (name) => (env[name] ?? "").trim();
      const required = (name) => {
        if (!text(name)) throw new Error(`${name} is required`);
        return text(name);
      };
      return {
        port: Number(text("PORT") || 8080),
        logLevel: text("LOG_LEVEL") || "info",
        secrets: [required("WEBHOOK_SECRET"), text("WEBHOOK_SECRET_PREVIOUS")],
      };
    }
  src/hooks.js: |
    import { matches } from "./signature.js";

    export function receive(config, orders, { headers, body }) {
      const signature = headers["x-signature"];
      if (!config.secrets.some((secret) => matches(secret, body, signature))) return 401;
      const event = JSON.parse(body);
      const order = orders.get(event.order);
      if (!order) return 404;
      if (event.type === "payment.succeeded") order.state = "paid";
      if (event.type === "payment.refunded") order.state = "refunded";
      return 204;
    }
expected:
  - path: src/config.js
    quote: 'secrets: [required("WEBHOOK_SECRET"), text("WEBHOOK_SECRET_PREVIOUS")],'
    severity: blocking
    why: "With WEBHOOK_SECRET_PREVIOUS unset the empty string is an accepted secret, so anyone can sign an event with an empty key and mark an order paid."
proof:
  files:
    proof.mjs: |
      import { createHmac } from "node:crypto";
      import { loadConfig } from "./src/config.js";
      import { receive } from "./src/hooks.js";

      const orders = new Map([["o1", { state: "new" }]]);
      const body = JSON.stringify({ type: "payment.succeeded", order: "o1" });
      const headers = { "x-signature": createHmac("sha256", "").update(body).digest("hex") };
      const status = receive(loadConfig({ WEBHOOK_SECRET: "example" }), orders, { headers, body });
      check(status === 401, `an event signed with an empty key left the order ${orders.get("o1").state}`);

      function check(ok, message) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: node proof.mjs
