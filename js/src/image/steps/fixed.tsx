import type { ComponentChildren } from "preact";

/** Stands in for a slider that cannot work without Python. */
export function Fixed({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="xw-slider xw-fixed">
      <div class="xw-slider-head">
        <span class="xw-slider-name">{label}</span>
      </div>
      <p class="xw-readout">{children} Changing this needs Python.</p>
    </div>
  );
}
