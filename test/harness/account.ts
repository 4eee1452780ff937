// biome-ignore lint/suspicious/noExplicitAny: the harness reads the forge's answers as they come, without the product's schemas
export type Json = any;

export const BOT = "reviewer";
export const BOT_SCOPES = ["write:repository", "write:issue", "read:user"];
export const PASSWORD = "throwaway-password-1";

const PAGE_SIZE = 50;

export const basic = (name: string, secret: string) => `Basic ${btoa(`${name}:${secret}`)}`;

/** A login on the forge, with its API token and a browser's session. */
export class Account {
  #cookies = new Map<string, string>();
  #signedIn?: Promise<void>;

  constructor(
    readonly forgeUrl: string,
    readonly name: string,
    readonly token: string,
    private readonly secret = token,
  ) {}

  get authorization(): string {
    return basic(this.name, this.secret);
  }

  /** Paths are relative to `/api/v1`. */
  request(method: string, path: string, json?: unknown): Promise<Response> {
    return fetch(`${this.forgeUrl}/api/v1/${path}`, {
      method,
      headers: { authorization: this.authorization, "content-type": "application/json" },
      body: JSON.stringify(json),
    });
  }

  /** The same, but it gives the body and throws on a refusal. */
  async api(method: string, path: string, json?: unknown): Promise<Json> {
    const response = await this.request(method, path, json);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} as ${this.name}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** Every page of a list. Not for comments, whose routes ignore the page. */
  async list(path: string): Promise<Json[]> {
    const all: Json[] = [];
    for (let page = 1; ; page++) {
      const items: Json[] = (await this.api("GET", `${path}?limit=${PAGE_SIZE}&page=${page}`)) ?? [];
      all.push(...items);
      if (items.length !== PAGE_SIZE) return all;
    }
  }

  /** Submits a form of the web UI, for what no token can do. */
  async submit(path: string, form: Record<string, string | number>): Promise<void> {
    this.#signedIn ??= this.#signIn();
    await this.#signedIn;
    await this.#browse(path, form);
  }

  async #signIn(): Promise<void> {
    await this.#browse("user/login", { user_name: this.name, password: PASSWORD });
    // The next page sets the session's `_csrf` cookie, on forges that use one.
    await this.#browse("user/settings/appearance");
  }

  async #browse(path: string, form?: Record<string, string | number>): Promise<void> {
    const fields = Object.entries({ ...form, _csrf: this.#cookies.get("_csrf") ?? "" });
    const response = await fetch(`${this.forgeUrl}/${path}`, {
      method: form ? "POST" : "GET",
      headers: { cookie: [...this.#cookies].map((pair) => pair.join("=")).join("; ") },
      body: form && new URLSearchParams(fields.map(([name, value]): [string, string] => [name, `${value}`])),
      redirect: "manual",
    });
    for (const { name, value } of response.headers.getSetCookie().map((line) => Bun.Cookie.parse(line))) {
      this.#cookies.set(name, value);
    }
    await response.text();
    const { status } = response;
    if (status >= 400) throw new Error(`/${path} as ${this.name}: ${status}`, { cause: status });
  }
}

export async function mintToken(forgeUrl: string, name: string, scopes: string[]): Promise<Account> {
  const response = await fetch(`${forgeUrl}/api/v1/users/${name}/tokens`, {
    method: "POST",
    headers: { authorization: basic(name, PASSWORD), "content-type": "application/json" },
    body: JSON.stringify({ name: crypto.randomUUID(), scopes }),
  });
  if (!response.ok) throw new Error(`No token for ${name}: ${response.status} ${await response.text()}`);
  const { sha1 } = (await response.json()) as Json;
  // The forge hashes a token 10,000 times for each request, and a password once. Only scopes need the token.
  return new Account(forgeUrl, name, sha1, scopes.includes("all") ? PASSWORD : sha1);
}
