/** @jsxImportSource hono/jsx */
import { type Context, Hono } from "hono";
import { basicAuth } from "hono/basic-auth";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";
import { z } from "zod";
import { Reports } from "../../store/reports.ts";
import { Layout, STYLE_SOURCE } from "./layout.tsx";
import { Metrics } from "./metrics.ts";
import { OverviewPage } from "./overview.tsx";
import { PullPage } from "./pull.tsx";
import { PullsPage } from "./pulls.tsx";
import { RepoPage } from "./repo.tsx";
import type { Sources } from "./sources.ts";

const NONE = ["'none'"];

const headers = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    styleSrc: [STYLE_SOURCE],
    imgSrc: ["data:"],
    formAction: ["'self'"],
    baseUri: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: "DENY",
  // It would bind every other service on the proxy's domain.
  strictTransportSecurity: false,
});

/** Anything else reads as 0, which is no repository, pull request or page. */
const positive = z.coerce.number().int().positive().max(1e12).catch(0);

/** The status page and the metrics. */
export function dashboard({ password, ...given }: Omit<Sources, "reports"> & { password: string }): Hono {
  const sources = { ...given, reports: new Reports(given.store.db) };
  const metrics = new Metrics(sources);
  const auth = basicAuth({ realm: "reviewer", verifyUser: (_anyone, offered) => timingSafeEqual(offered, password) });

  const repoWithId = (id: string | undefined) => {
    const wanted = positive.parse(id);
    return sources.store.repos.all().find((repo) => repo.id === wanted);
  };
  const unknown = (c: Context, what: string) =>
    c.html(
      <Layout title="Not found" settings={sources.settings}>
        <h1>No such {what}</h1>
        <p>
          The bot has not seen it, or its history has expired. <a href="pulls">Search the pull requests.</a>
        </p>
      </Layout>,
      404,
    );

  return new Hono()
    .get("*", headers, auth, async (c, next) => {
      await next();
      c.header("cache-control", "no-store");
    })
    .get("/", (c) => c.html(<OverviewPage {...sources} />))
    .get("/metrics", () => metrics.respond())
    .get("/pulls", (c) => {
      const { q = "", page } = c.req.query();
      return c.html(<PullsPage {...sources} search={q.trim()} page={positive.parse(page) || 1} />);
    })
    .get("/repo", (c) => {
      const repo = repoWithId(c.req.query("id"));
      return repo ? c.html(<RepoPage {...sources} repo={repo} />) : unknown(c, "repository");
    })
    .get("/pull", (c) => {
      const repo = repoWithId(c.req.query("repo"));
      if (!repo) return unknown(c, "repository");
      const pullRef = { repo, number: positive.parse(c.req.query("number")) };
      const dossier = sources.reports.dossier(pullRef);
      const known = dossier.pull ?? dossier.due ?? dossier.decisions[0] ?? dossier.runs[0];
      return known ? c.html(<PullPage {...sources} pullRef={pullRef} dossier={dossier} />) : unknown(c, "pull request");
    });
}
