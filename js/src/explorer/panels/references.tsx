/** The two made-up explanations that every score is read against. */

import { useTheme } from "../../shared/draw/theme";
import { memo } from "../../shared/ui/memo";
import type { Control } from "../state/payload";

const CONTROLS: Record<Control["kind"], { title: string; help: string; dashes: string }> = {
  noise: {
    title: "Pure noise",
    help: "A control: standard normal numbers that have nothing to do with the rows.",
    dashes: "1.5 3",
  },
  identity: {
    title: "The row itself",
    help: "A control: ψ = x, which is perfectly smooth and explains nothing.",
    dashes: "8 3 1.5 3",
  },
};

export function ControlLine({ kind, d }: { kind: Control["kind"]; d: string }) {
  return (
    <path
      class="xw-control-line"
      d={d}
      stroke={useTheme().muted}
      stroke-dasharray={CONTROLS[kind].dashes}
    />
  );
}

export const ControlName = memo(({ kind }: { kind: Control["kind"] }) => (
  <span class="xw-series-name" title={CONTROLS[kind].help}>
    <svg class="xw-swatch" viewBox="-7 -7 14 14" aria-hidden="true">
      <ControlLine kind={kind} d="M-6,0H7" />
    </svg>
    <span>{CONTROLS[kind].title}</span>
  </span>
));
