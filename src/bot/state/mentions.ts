/** In a code span, `@` mentions nobody and `<` opens no HTML. */
const hide = (code: string) => code.replaceAll("@", "\uE000").replaceAll("<", "\uE001");
const unhide = (text: string) => text.replaceAll("\uE000", "@").replaceAll("\uE001", "<").trim();

/** What may stand before a command. In the middle of a clause, as in "just write @bot pause", it is only spoken of. */
const CLAUSE_START = /(?:^|[\n.!?,;–—]| -)(?:[ \t]|\b(?:hey|hi|hello|ok|okay|now|please|thanks)\b|@[\w.-]+ )*$/i;

/** What a post itself says: without its quotes, code blocks and HTML, and with its code spans made harmless. */
function ownWords(markdown: string): string {
  const block = (children: string) => `\n${children}\n`;
  const nothing = () => "";
  return Bun.markdown
    .render(markdown.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), {
      blockquote: nothing,
      code: nothing,
      html: nothing,
      codespan: (code) => `\`${hide(code)}\``,
      paragraph: block,
      heading: block,
      listItem: block,
      td: block,
      th: block,
    })
    .replace(/<!--.*?(-->|$)|<(code|kbd|blockquote)>.*?<\/\2>/gis, "")
    .replaceAll("\u00A0", " ");
}

export interface Address {
  mentioned: boolean;
  /** What follows each mention that opens a clause. Only that can be a command. */
  orders: string[];
  words: string;
}

export function readAddress(markdown: string, login: string): Address {
  const words = ownWords(markdown);
  // A login can go on with a dot, a dash or an underscore, and a team with a slash.
  const mention = new RegExp(`(?<![\\w@/.-])@${RegExp.escape(login)}(?![\\w-]|[./]\\w)`, "gi");
  const mentions = [...words.matchAll(mention)];
  const orders = mentions
    .filter(({ index }) => CLAUSE_START.test(words.slice(Math.max(0, index - 100), index)))
    .map(({ index, 0: name }) => unhide(words.slice(index + name.length).replace(/^[\s,:–—-]+/, "")));
  return { mentioned: mentions.length > 0, orders, words: unhide(words) };
}
