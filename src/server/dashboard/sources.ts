import type { Health } from "../../base/health.ts";
import type { Settings } from "../../base/settings.ts";
import type { Reports } from "../../store/reports.ts";
import type { Store } from "../../store/store.ts";

/** What every page, and the metrics, can read. */
export interface Sources {
  store: Store;
  reports: Reports;
  health: Health;
  settings: Settings;
}
