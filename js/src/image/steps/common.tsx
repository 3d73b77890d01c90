/** What several steps show. */

import type { ComponentChildren } from "preact";
import { Empty } from "../../shared/ui/controls";
import type { Store } from "../store";

// The frame of the two charts that stand side by side, so that their axes line up.
export const MARGIN = { left: 52, right: 10, top: 8, bottom: 38 };
export const HEIGHT = 270;

/** Shift+Enter is left to JupyterLab, where it runs the cell. */
export const isPress = ({ key, shiftKey }: KeyboardEvent) =>
  key === " " || (key === "Enter" && !shiftKey);

export function Waiting({ store }: { store: Store }) {
  const failed = store.status.value?.state === "failed";
  return <Empty>{failed ? "No samples to show" : "Waiting for the first samples"}</Empty>;
}

/** Stands in for a slider that cannot work without Python. */
export function Fixed({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="xw-slider xw-fixed">
      <div class="xw-slider-name">{label}</div>
      <p class="xw-readout">{children} Changing this needs Python.</p>
    </div>
  );
}
