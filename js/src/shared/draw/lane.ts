/** The strip at the start of an axis that holds the rows which miss its number. */

import { extent } from "d3-array";
import type { Column, Numbers } from "../payload";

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

/** Where a column's rows go on an axis. `_views/plane.py` has the lane, and `plots` the spread. */
export function onAxis({ values, levels }: Omit<Column, "title">, side: "x" | "y") {
  if (!levels) return withLane(values);
  // Steps of these sizes fill a square evenly, so rows of one category do not stack.
  const step = side === "x" ? 0.7548776662 : 0.569840291;
  const spread = (code: number, row: number) => code + 0.7 * (((0.5 + row * step) % 1) - 0.5);
  return { values: Float64Array.from(values, spread), lane: null };
}
