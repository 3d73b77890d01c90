/** Reading Python's tables. Nothing here estimates: a value is exact, or it is undefined. */

import { bisectLeft, minIndex } from "d3-array";
import type { Counts, Grid, Neighbours, RowMeasure, ScoreName, Series, Typed } from "./payload";

export interface Pair {
  i: number;
  j: number;
  distance: number;
  ratio: number;
}

/** One explainer's results at one radius. */
export interface Slice {
  radius: number;
  pairs: number;
  rowsCounted: number;
  scores: Record<ScoreName, number>;
  lams: Float64Array;
  within: ArrayLike<number>;
  levels: Record<RowMeasure, Uint8Array>;
  levelRange: [number, number];
  worst: Pair[];
}

function cut(grid: Grid, stop: number): Slice {
  const { kept, i, j, distance, ratio, firstStop } = grid.worst;
  const worst: Pair[] = [];
  for (let k = 0; k < firstStop.length && worst.length < kept; k++) {
    if (firstStop[k]! <= stop) {
      worst.push({ i: i[k]!, j: j[k]!, distance: distance[k]!, ratio: ratio[k]! });
    }
  }
  const scores = Object.entries(grid.scores).map(([name, values]) => [name, values[stop]]);
  return {
    radius: grid.counts.radii[stop]!,
    pairs: grid.pairs[stop]!,
    rowsCounted: grid.rowsCounted[stop]!,
    scores: Object.fromEntries(scores),
    lams: grid.counts.lams,
    within: grid.counts.within[stop]!,
    levels: { lle: grid.levels.lle[stop]!, as: grid.levels.as[stop]! },
    levelRange: grid.levelRange,
    worst,
  };
}

export function nearestIndex(stops: Iterable<number>, value: number): number {
  return minIndex(stops, (stop) => Math.abs(stop - value));
}

/** The slice at `r`, or at the nearest stop while Python has yet to send that one. */
export function sliceAt(series: Series, typed: Typed | undefined, r: number): Slice {
  const typedStop = typed?.grid?.counts.radii.indexOf(r) ?? -1;
  if (typed?.grid && typedStop >= 0) return cut(typed.grid, typedStop);
  return cut(series.grid, nearestIndex(series.grid.counts.radii, r));
}

/** How many of a slice's near pairs have a ratio of at most `lam`. */
export function countWithin(slice: Slice, lam: number, typed?: Counts | null): number | undefined {
  const above = bisectLeft(slice.lams, lam);
  const upper = slice.within[above] ?? slice.pairs;
  // Counts only rise with λ, so between two stops that agree the count is known as well.
  if (slice.lams[above] === lam || slice.within[above - 1] === upper) return upper;
  return typed?.within[typed.radii.indexOf(slice.radius)]?.[typed.lams.indexOf(lam)];
}

/** The value that a level from 1 to 255 stands for, good for drawing but not for printing. */
export function levelValue([low, high]: [number, number], level: number): number {
  return low * (high / low) ** ((level - 1) / 254);
}

export function neighboursOf(table: Neighbours, rows: number, row: number, r: number) {
  const stop = table.radii.indexOf(r);
  if (stop < 0) return undefined;
  const found: number[] = [];
  for (let other = 0; other < rows; other++) {
    const [i, j] = other < row ? [other, row] : [row, other];
    const position = i * rows - (i * (i + 1)) / 2 + j - i - 1;
    if (other !== row && table.firstStop[position]! <= stop) found.push(other);
  }
  return found;
}
