/** The strip at the start of an axis that holds the rows which miss its number. */

import { extent } from "d3-array";
import type { Numbers } from "../payload";

// As a share of the axis's range. `_views/plane.py` has the same figure.
const GAP = 0.15;

export interface Lane {
  at: number;
  edge: number;
}

export function withLane(values: Numbers): { values: Numbers; lane: Lane | null } {
  if (!values.some(Number.isNaN)) return { values, lane: null };
  const [low = 0, high = 0] = extent(values);
  const gap = GAP * (high - low || 1);
  return {
    values: Float64Array.from(values, (value) => (Number.isNaN(value) ? low - gap : value)),
    lane: { at: low - gap, edge: low - gap / 2 },
  };
}
