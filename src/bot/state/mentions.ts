const HIDDEN_AT = "\uE000";

/** What a post itself says: without its quotes, code blocks and HTML, and with the `@` in code spans out of sight. */
function ownWords(markdown: string): string {
  const block = (children: string) => `\n${children}\n`;
  const nothing = () => "";
  return Bun.markdown
    .render(markdown.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), {
      blockquote: nothing,
      code: nothing,
      html: nothing,
      codespan: (code) => `\`${code.replaceAll("@", HIDDEN_AT)}\``,
      paragraph: block,
      heading: block,
      listItem: block,
      td: block,
      th: block,
    })
    .replace(/<!--.*?(-->|$)/gs, "");
}

export interface Address {
  mentioned: boolean;
  /** What follows each mention that opens a sentence. Only that can be a command. */
  orders: string[];
  words: string;
}

export function readAddress(markdown: string, login: string): Address {
  const words = ownWords(markdown);
  // A login can go on with a dot, a dash or an underscore, and a team with a slash.
  const mention = new RegExp(`(?<![\\w@/.-])@${RegExp.escape(login)}(?![\\w-]|[./]\\w)`, "gi");
  const mentions = [...words.matchAll(mention)];
  const orders = mentions
    .filter(({ index }) => /(^|[\n.!?])[ \t]*$/.test(words.slice(Math.max(0, index - 20), index)))
    .map(({ index, 0: name }) => words.slice(index + name.length).replace(/^[\s,:]+/, ""))
    .map((order) => order.replaceAll(HIDDEN_AT, "@").trim());
  return { mentioned: mentions.length > 0, orders, words: words.trim() };
}
