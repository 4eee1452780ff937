import { Fault } from "../base/fault.ts";
import type { Redact } from "../base/secrets.ts";
import { paragraphs } from "../base/text.ts";
import { CUT_SHORT } from "./say/notices.ts";
import { type NewMarker, renderMarker } from "./state/markers.ts";

/** MySQL holds a post in 65,535 bytes. The rest is room for saying that one was cut. */
const MAX_POST_BYTES = 65_000;

export interface Draft {
  text: string;
  footer?: string;
  marker: NewMarker;
}

/** A post's body: free of secrets, within the forge's limit, and ending in its marker. */
export function bodyOf({ text, footer, marker }: Draft, redact: Redact): string {
  const ending = paragraphs(footer && redact(footer), renderMarker(marker));
  return paragraphs(fit(redact(text), MAX_POST_BYTES - Buffer.byteLength(ending)), ending);
}

/** Cuts between lines, where no code span is open, and closes the code block and the fold that the cut leaves open. */
function fit(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  let kept = "";
  let [fence, fold, room] = ["", "", bytes];
  for (const line of text.split("\n")) {
    const opensFence = !fence && /^`{3,}(?=\w*$)/.exec(line)?.[0];
    room -= Buffer.byteLength(`${line}\n${opensFence || ""}`);
    if (room < 0) break;
    kept += `${line}\n`;
    if (opensFence) fence = opensFence;
    else if (line === fence) fence = "";
    else if (!fence && /^<\/?details>/.test(line)) fold = line.startsWith("</") ? "" : "</details>";
  }
  if (!kept) throw new Fault("too-large", "The post is larger than the forge can hold");
  return paragraphs((kept + fence).trimEnd(), fold, CUT_SHORT);
}
