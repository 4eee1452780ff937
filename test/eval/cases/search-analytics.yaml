language: javascript
kind: clean
title: "Do not hold search results back for analytics"
description: |
  A slow analytics collector added up to two seconds to each search. Losing an event at shutdown is acceptable.
  The event now carries the number of hits too.
base:
  package.json: |
    {
      "name": "catalogue-search",
      "private": true,
      "type": "module"
    }
  src/analytics.js: |
    export function createAnalytics(send, log) {
      return {
        async track(name, fields) {
          try {
            await send(JSON.stringify({ name, at: Date.now(), ...fields }));
          } catch (error) {
            log.warn(`dropped ${name}`, error);
          }
        },
      };
    }

    export function httpSender(url) {
      return async (body) => {
        const response = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout(2000) });
        await response.arrayBuffer();
        if (!response.ok) throw new Error(`collector answered ${response.status}`);
      };
    }
  src/search.js: |
    const PAGE_SIZE = 20;

    export async function search({ products, analytics }, query) {
      const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
      if (terms.length === 0) return [];
      const hits = products.filter(({ name }) => terms.every((term) => name.toLowerCase().includes(term)));
      await analytics.track("search", { terms });
      return hits.slice(0, PAGE_SIZE);
    }
  src/server.js: |
    import { createServer } from "node:http";
    import { createAnalytics, httpSender } from "./analytics.js";
    import { search } from "./search.js";

    export function start({ products, collectorUrl, port }) {
      const analytics = createAnalytics(httpSender(collectorUrl), console);
      return createServer(async (request, response) => {
        try {
          const query = new URL(request.url, "http://localhost").searchParams.get("q") ?? "";
          const results = await search({ products, analytics }, query);
          response.writeHead(200, { "content-type": "application/json" });
          response.end(JSON.stringify(results));
        } catch (error) {
          console.error(error);
          response.writeHead(500).end();
        }
      }).listen(port);
    }
change:
  src/search.js: |
    const PAGE_SIZE = 20;

    export async function search({ products, analytics }, query) {
      const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
      if (terms.length === 0) return [];
      const hits = products.filter(({ name }) => terms.every((term) => name.toLowerCase().includes(term)));
      void analytics.track("search", { terms, hits: hits.length });
      return hits.slice(0, PAGE_SIZE);
    }
expected: []
proof:
  files:
    proof.mjs: |
      import { createAnalytics } from "./src/analytics.js";
      import { search } from "./src/search.js";

      process.on("unhandledRejection", () => check(false, "unhandled rejection"));
      const analytics = createAnalytics(() => Promise.reject(new Error("down")), { warn() {} });
      const hits = await search({ products: [{ name: "Blue mug" }], analytics }, "mug");
      await new Promise(setImmediate);
      check(hits.length === 1, "results lost");

      function check(ok, message) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: node proof.mjs
