language: typescript
kind: clean
title: "Show the author's team and the edit mark on comments"
description: |
  Adds the author's team after their name, when they have one, and marks comments that were edited.
base:
  src/html.ts: |
    class Markup {
      constructor(readonly source: string) {}
    }

    export type { Markup };

    type Value = string | number | Markup | Value[];

    function render(value: Value): string {
      if (value instanceof Markup) return value.source;
      if (Array.isArray(value)) return value.map(render).join("");
      return String(value).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
    }

    export function html(parts: TemplateStringsArray, ...values: Value[]): Markup {
      return new Markup(parts.reduce((out, part, i) => out + render(values[i - 1]) + part));
    }
  src/comments.ts: |
    export interface Comment {
      author: { name: string; team?: string };
      text: string;
      edited: boolean;
    }

    export function post(thread: Comment[], author: Comment["author"], text: string): void {
      if (!text.trim()) throw new Error("a comment needs text");
      thread.push({ author, text, edited: false });
    }

    export function edit(comment: Comment, text: string): void {
      if (!text.trim()) throw new Error("a comment needs text");
      comment.text = text;
      comment.edited = true;
    }
  src/view.ts: |
    import type { Comment } from "./comments";
    import { type Markup, html } from "./html";

    function item(comment: Comment): Markup {
      return html`<li><b>${comment.author.name}</b><p>${comment.text}</p></li>`;
    }

    export function threadView(thread: Comment[]): Markup {
      return html`<ul class="thread">${thread.map(item)}</ul>`;
    }
  src/page.ts: |
    import type { Comment } from "./comments";
    import { html } from "./html";
    import { threadView } from "./view";

    export function page(title: string, thread: Comment[]): Response {
      const body = html`<!doctype html><title>${title}</title>${threadView(thread)}`;
      return new Response(body.source, { headers: { "content-type": "text/html; charset=utf-8" } });
    }
change:
  src/view.ts: |
    import type { Comment } from "./comments";
    import { type Markup, html } from "./html";

    function item(comment: Comment): Markup {
      const { name, team } = comment.author;
      const badge = team ? html` <span class="team" data-team="${team}">${team}</span>` : "";
      const mark = comment.edited ? html` <i>edited</i>` : "";
      return html`<li><b>${name}</b>${badge}${mark}<p>${comment.text}</p></li>`;
    }

    export function threadView(thread: Comment[]): Markup {
      return html`<ul class="thread">${thread.map(item)}</ul>`;
    }
expected: []
proof:
  files:
    proof.ts: |
      import { threadView } from "./src/view";

      const { source } = threadView([{ author: { name: "<x>", team: '"><x>' }, text: "<x>", edited: true }]);
      check(!source.includes("<x>") && !source.includes("&#60;span"), `wrong escaping: ${source}`);

      function check(ok: boolean, message: string) {
        if (ok) return;
        console.log(`BUG: ${message}`);
        process.exit(1);
      }
  run: bun proof.ts
