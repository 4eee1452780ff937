/** The same seed gives the same throws. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: number) {}

  below(limit: number): number {
    return Number(Bun.hash(`${this.seed} ${this.#throws++}`) % BigInt(limit));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}
