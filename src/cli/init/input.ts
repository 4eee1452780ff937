import { Fault } from "../../base/fault.ts";
import { settingsSchema } from "../../base/settings.ts";

function parseAddress(text: string, what: string): string {
  const parsed = settingsSchema.shape.FORGE_URL.unwrap().safeParse(text.trim());
  if (!parsed.success) throw new Fault("input", `${what} ${parsed.error.issues[0]?.message}`);
  return parsed.data;
}

export const parseForgeUrl = (text: string) => parseAddress(text, "The forge's address").replace(/\/api\/v1$/, "");

/** Takes the server's address with or without its route. */
export const parseWebhookUrl = (text: string) =>
  `${parseAddress(text, "The webhook's address").replace(/\/webhook$/, "")}/webhook`;

const NAME = /^(?!\.\.?$)[\w.-]+$/;

/** An organisation or `owner/name`. `owner/*`, as REPOS has it, is the organisation. */
export function parsePlace(text: string): string {
  const parts = text
    .trim()
    .toLowerCase()
    .replace(/\/\*?$/, "")
    .split("/");
  if (parts.length > 2 || !parts.every((part) => NAME.test(part))) {
    throw new Fault("input", `${JSON.stringify(text)} is neither an organisation nor owner/name, such as acme/shop`);
  }
  return parts.join("/");
}

export function parseLogin(text: string): string {
  const login = text.trim().toLowerCase().replace(/^@/, "");
  if (!NAME.test(login))
    throw new Fault("input", `${JSON.stringify(text)} is no login; use letters, digits, . _ and -`);
  return login;
}
