/** Wakes those who wait for something, whenever it may have happened. */
export class Changes {
  #next = Promise.withResolvers<void>();

  announce(): void {
    this.#next.resolve();
    this.#next = Promise.withResolvers();
  }

  /** Looks now and after every change, until `look` gives something. */
  async until<Found>(look: () => Found | Promise<Found>): Promise<NonNullable<Exclude<Found, false>>> {
    for (;;) {
      const changed = this.#next.promise;
      const found = await look();
      if (found) return found as NonNullable<Exclude<Found, false>>;
      await changed;
    }
  }
}

export async function within<Result>(seconds: number, what: string, work: Promise<Result>): Promise<Result> {
  const late = Promise.withResolvers<never>();
  const error = new Error(`Gave up on ${what} after ${seconds} s`);
  const timer = setTimeout(() => late.reject(error), seconds * 1000);
  try {
    return await Promise.race([work, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}

/** The forge's timestamps are whole seconds, so only this makes what follows later than what came before. */
export const nextSecond = () => Bun.sleep(1005 - (Date.now() % 1000));
