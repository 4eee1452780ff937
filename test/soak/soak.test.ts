import { expect } from "bun:test";
import { story } from "../harness/story.ts";
import { SOAK_WORLD, soak } from "./soak.ts";

story(
  "nothing is lost or doubled through a seeded run of faults",
  async (world) => {
    const { reviews, questions, problems } = await soak(world, { seed: 1, faults: 8 });

    expect(problems).toEqual([]);
    expect(Math.min(reviews, questions)).toBeGreaterThan(0);
  },
  { ...SOAK_WORLD, seconds: 180 },
);
