export interface Repeat {
  /** Once by default. `Infinity` lasts until the rule is cleared. */
  times?: number;
}

export interface Rule<Subject> {
  /** The first subject that the rule was applied to. */
  hit: Promise<Subject>;
  clear(): void;
}

/** Faults that lie in wait. The oldest rule that fits is the one applied. */
export class Rules<Subject, Action> {
  readonly #rules = new Set<{
    fits(subject: Subject): boolean;
    action: Action;
    left: number;
    hit(on: Subject): void;
  }>();

  add(fits: (subject: Subject) => boolean, action: Action, { times = 1 }: Repeat = {}): Rule<Subject> {
    const { promise, resolve } = Promise.withResolvers<Subject>();
    const rule = { fits, action, left: times, hit: resolve };
    this.#rules.add(rule);
    return { hit: promise, clear: () => void this.#rules.delete(rule) };
  }

  take(subject: Subject): Action | undefined {
    const rule = this.#rules.values().find(({ fits }) => fits(subject));
    if (!rule) return undefined;
    if (--rule.left <= 0) this.#rules.delete(rule);
    rule.hit(subject);
    return rule.action;
  }

  clear(): void {
    this.#rules.clear();
  }
}
