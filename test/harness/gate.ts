/** Holds a request until the test lets it go. */
export class Gate<Held> {
  readonly #reached = Promise.withResolvers<Held>();
  readonly #released = Promise.withResolvers<void>();
  readonly #disconnected = Promise.withResolvers<void>();

  /** A request has arrived, and waits. */
  readonly reached = this.#reached.promise;
  /** Its sender has hung up. */
  readonly disconnected = this.#disconnected.promise;

  release(): void {
    this.#released.resolve();
  }

  async hold(held: Held, sender: AbortSignal): Promise<void> {
    const gone = Promise.withResolvers<void>();
    if (sender.aborted) gone.resolve();
    sender.addEventListener("abort", () => gone.resolve());
    void gone.promise.then(this.#disconnected.resolve);
    this.#reached.resolve(held);
    await Promise.race([this.#released.promise, gone.promise]);
  }
}
