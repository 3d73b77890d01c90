/** Marker shapes, so that colour is never the only cue. */

import {
  symbol,
  symbolCircle,
  symbolCross,
  symbolDiamond2,
  symbolSquare,
  symbolStar,
  symbolTriangle,
  symbolWye,
} from "d3-shape";
import { cycle } from "./theme";

const SHAPES = [
  symbolCircle,
  symbolTriangle,
  symbolSquare,
  symbolDiamond2,
  symbolCross,
  symbolStar,
  symbolWye,
];

export function symbolPath(shape: number, area: number): string {
  return symbol(cycle(SHAPES, shape), area)() ?? "";
}

/** A marker for use in running text. A null shape is the dashed line of the model. */
export function Swatch({ shape, colour }: { shape: number | null; colour: string }) {
  return (
    <svg class="xw-swatch" viewBox="-7 -7 14 14" aria-hidden="true">
      {shape === null ? (
        <path d="M-7,0H7" stroke={colour} stroke-width="1.6" stroke-dasharray="3.4 1.9" />
      ) : (
        <path d={symbolPath(shape, 62)} fill={colour} />
      )}
    </svg>
  );
}
