import { createHmac } from "node:crypto";
import { BOT, type Json } from "./account.ts";
import { type Repeat, Rules } from "./rules.ts";
import { type Changes, within } from "./waiting.ts";

export interface Delivery {
  /** `X-Gitea-Event-Type`, such as `pull_request_sync`. */
  type: string;
  payload: Json;
  headers: Record<string, string>;
  body: string;
  /** What the server answered, for each time it was sent. Empty when it was dropped or the server was down. */
  statuses: number[];
}

/** An event type, or a test. */
type Match = string | ((delivery: Delivery) => boolean);

const fits = (match: Match) => (delivery: Delivery) =>
  typeof match === "string" ? delivery.type === match : match(delivery);

const byPersonOnPull = ({ type, payload }: Delivery) =>
  type.startsWith("pull_request") && payload.sender?.login !== BOT;

/** The address that the forge's hook points at. It outlives the server, whose port changes with every start. */
export class Relay {
  /** Those that the server has answered or missed, in the order in which they came. */
  readonly deliveries: Delivery[] = [];
  readonly secret = `hook-${crypto.randomUUID()}`;
  /** What the forge accepted of the hook's events. */
  events: string[] = [];

  #line: Promise<void> = Promise.resolve();
  readonly #copies = new Rules<Delivery, number>();
  readonly #server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.#receive(request) });
  readonly url = `${this.#server.url.origin}/webhook`;

  constructor(
    private readonly changes: Changes,
    private readonly target: (delivery: Delivery) => string | undefined,
  ) {}

  get hook() {
    const config = { url: this.url, content_type: "json", secret: this.secret };
    return { type: "gitea", active: true, events: ["pull_request", "push", "status"], config };
  }

  /** By default, the next delivery that a person causes on a pull request. */
  drop(match: Match = byPersonOnPull, repeat?: Repeat) {
    return this.#copies.add(fits(match), 0, repeat);
  }

  duplicate(match: Match = byPersonOnPull, repeat?: Repeat) {
    return this.#copies.add(fits(match), 2, repeat);
  }

  clear(): void {
    this.#copies.clear();
  }

  sign(body: string): string {
    return createHmac("sha256", this.secret).update(body).digest("hex");
  }

  /** Sends a delivery to the server, or sends it again. */
  async send(delivery: Delivery): Promise<void> {
    const { headers, body, statuses } = delivery;
    const server = this.target(delivery);
    const answer = server && (await fetch(`${server}/webhook`, { method: "POST", headers, body }).catch(() => {}));
    if (answer) statuses.push(answer.status);
  }

  /** Call it before an action, and the function that it gives after: that waits for a delivery since. */
  watch(): (type: string, test: (payload: Json) => boolean) => Promise<Delivery> {
    const seen = this.deliveries.length;
    return (type, test) => {
      const look = () => this.deliveries.slice(seen).find((one) => one.type === type && test(one.payload));
      return within(45, `the forge's ${type} delivery`, this.changes.until(look));
    };
  }

  /** Waits until nothing is on its way to the server. */
  drained(): Promise<void> {
    return this.#line;
  }

  stop(): Promise<void> {
    return this.#server.stop(true);
  }

  /** Answers at once, because a slow receiver holds up every other hook of the forge. */
  async #receive(request: Request): Promise<Response> {
    const { host: _, ...headers } = request.headers.toJSON();
    const body = await request.text();
    const type = headers["x-gitea-event-type"] ?? "";
    const delivery: Delivery = { type, payload: JSON.parse(body), headers, body, statuses: [] };
    const copies = this.#copies.take(delivery) ?? 1;
    this.#line = this.#line.then(async () => {
      for (let copy = 0; copy < copies; copy++) await this.send(delivery);
      this.deliveries.push(delivery);
      this.changes.announce();
    });
    return new Response();
  }
}
