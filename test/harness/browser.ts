import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const PLAYWRIGHT = join(import.meta.dir, "../../node_modules/playwright-core/cli.js");

/** The machine's Chromium or Chrome, or else Playwright's own, which is downloaded into the user's cache once. */
export async function launchBrowser(): Promise<Browser> {
  const executablePath = process.env.CHROME_BIN || NAMES.map((name) => Bun.which(name)).find(Boolean);
  if (executablePath) return chromium.launch({ executablePath });
  try {
    await Bun.$`node ${PLAYWRIGHT} install --only-shell chromium`;
    return await chromium.launch();
  } catch (cause) {
    throw new Error("These tests need a browser. Install chromium, or set CHROME_BIN to one", { cause });
  }
}
