language: typescript
kind: needless
title: "Show the reading time on post cards"
description: |
  Adds "4 min read" to each card, at 200 words a minute and never less than one minute.
base:
  src/post.ts: |
    export interface Post {
      slug: string;
      title: string;
      body: string;
      published: Date;
      draft: boolean;
    }

    export function visible(posts: Post[], now: Date): Post[] {
      return posts
        .filter((post) => !post.draft && post.published <= now)
        .sort((a, b) => b.published.getTime() - a.published.getTime());
    }
  src/text.ts: |
    export function escapeHtml(text: string): string {
      return text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
    }

    export function words(text: string): string[] {
      return text.split(/\s+/).filter(Boolean);
    }

    export function excerpt(text: string, length: number): string {
      const all = words(text);
      return all.slice(0, length).join(" ") + (all.length > length ? "..." : "");
    }
  src/cards.ts: |
    import { type Post, visible } from "./post";
    import { escapeHtml, excerpt } from "./text";

    function card(post: Post): string {
      return [
        `<article>`,
        `<h2><a href="/posts/${encodeURIComponent(post.slug)}">${escapeHtml(post.title)}</a></h2>`,
        `<time>${post.published.toISOString().slice(0, 10)}</time>`,
        `<p>${escapeHtml(excerpt(post.body, 40))}</p>`,
        `</article>`,
      ].join("\n");
    }

    export function frontPage(posts: Post[], now: Date): string {
      return visible(posts, now).map(card).join("\n");
    }
change:
  src/reading.ts: |
    import { words } from "./text";

    interface Estimator {
      minutes(text: string): number;
    }

    class WordEstimator implements Estimator {
      constructor(private perMinute: number) {}

      minutes(text: string): number {
        return Math.max(1, Math.ceil(words(text).length / this.perMinute));
      }
    }

    class EstimatorRegistry {
      private factories = new Map<string, () => Estimator>();

      register(name: string, factory: () => Estimator): void {
        this.factories.set(name, factory);
      }

      create(name: string): Estimator {
        const factory = this.factories.get(name);
        if (!factory) throw new Error(`unknown estimator ${name}`);
        return factory();
      }
    }

    const registry = new EstimatorRegistry();
    registry.register("words", () => new WordEstimator(200));

    export function readingMinutes(text: string): number {
      return registry.create("words").minutes(text);
    }
  src/cards.ts: |
    import { type Post, visible } from "./post";
    import { readingMinutes } from "./reading";
    import { escapeHtml, excerpt } from "./text";

    function card(post: Post): string {
      return [
        `<article>`,
        `<h2><a href="/posts/${encodeURIComponent(post.slug)}">${escapeHtml(post.title)}</a></h2>`,
        `<time>${post.published.toISOString().slice(0, 10)}</time>`,
        `<span>${readingMinutes(post.body)} min read</span>`,
        `<p>${escapeHtml(excerpt(post.body, 40))}</p>`,
        `</article>`,
      ].join("\n");
    }

    export function frontPage(posts: Post[], now: Date): string {
      return visible(posts, now).map(card).join("\n");
    }
expected:
  - path: src/reading.ts
    quote: "class EstimatorRegistry {"
    also:
      [
        "interface Estimator {",
        "class WordEstimator implements Estimator {",
        "const registry = new EstimatorRegistry();",
        'registry.register("words", () => new WordEstimator(200));',
        "export function readingMinutes(text: string): number {",
        'return registry.create("words").minutes(text);',
      ]
    severity: nit
    why: "An interface, a class and a private registry with one fixed entry wrap a one-line formula that readingMinutes could return directly."
proof:
  files:
    proof.ts: |
      import { frontPage } from "./src/cards";

      const page = frontPage([{ slug: "a", title: "A", body: "word ".repeat(401), published: new Date(0), draft: false }], new Date(1));
      check(!page.includes("min read") || page.includes(">3 min read"), "wrong reading time");

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
