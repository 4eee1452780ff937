import { digest } from "../../base/text.ts";
import type { Deed } from "../../store/receipts.ts";
import type { Marker } from "./markers.ts";
import type { Situation } from "./situation.ts";

/** The receipt that stands from the sending of a post until the forge has answered. */
export const sending = (marker: Marker | undefined): Deed => `sending:${digest(marker)}`;

/** The posts that got no answer and do not show on the forge, which may still be working on them. */
export function lostPosts({ ledger, receipts }: Situation): Deed[] {
  const unanswered = [...receipts].filter((deed) => deed.startsWith("sending:"));
  return unanswered.filter((deed) => !ledger.markers.values().some((marker) => sending(marker) === deed));
}
