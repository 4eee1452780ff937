/** @jsxImportSource hono/jsx */
import { type Child, jsx } from "hono/jsx";
import { Outside } from "./parts.tsx";

interface Element {
  type: string;
  props: { children?: (Element | string)[]; href?: string; alt?: string };
}

const MAX_DEPTH = 20;
const KEPT = new Set("p br hr ul ol li blockquote strong em del table thead tbody tr th td".split(" "));

/** The bot folds and shrinks parts of a post with these. Here everything is laid open. */
const FOLDING = /<\/?(details|summary|sub)>/g;

/** These keep a mention from notifying anyone on the forge, and would spoil a copy from the page. */
const ZERO_WIDTH_SPACE = "\u200b";

/** The result is built from the elements named here and from text, so no markup in the source can reach the page. */
function render(node: Element | string, depth: number): Child {
  if (typeof node === "string") return node.replace(FOLDING, "").replaceAll(ZERO_WIDTH_SPACE, "");
  if (depth > MAX_DEPTH) return "…";
  const { type, props } = node;
  if (type === "code") return <code>{props.children?.join("")}</code>;
  if (type === "pre") return <pre>{props.children?.join("")}</pre>;
  const children = props.children?.map((child) => render(child, depth + 1)) ?? [];
  if (KEPT.has(type)) return jsx(type, null, ...children);
  if (/^h\d$/.test(type)) return <h4>{children}</h4>;
  if (type === "html") return children.join("").trim() && <p class="muted">{children}</p>;
  if (type === "a") return <Outside url={props.href ?? ""}>{children}</Outside>;
  return props.alt ?? children;
}

export function Markdown({ source }: { source: string }) {
  const { props } = Bun.markdown.react(source, undefined, { autolinks: { url: true } }) as Element;
  return <div class="markdown">{props.children?.map((node) => render(node, 0))}</div>;
}

/** One line of text, in which only `code` is set apart. */
export const WithCode = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
);
