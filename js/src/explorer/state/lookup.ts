/** Reading Python's tables. Nothing here estimates: a value is exact, or it is undefined. */

import { bisectLeft } from "d3-array";
import { nearestIndex } from "../../shared/stops";
import type { Counts, Curves, Grid, Neighbours, RowMeasure, Series, Typed } from "./payload";

export type Interval = [low: number, high: number];

export interface Pair {
  i: number;
  j: number;
  partner?: string;
  distance: number;
  ratio: number;
}

/** A curve and its scores at one radius. */
export interface CurveSlice {
  radius: number;
  pairs: number;
  scores: Record<string, number>;
  lams: Float64Array;
  within: ArrayLike<number>;
  sums: Float64Array;
}

/** One explainer's results at one radius. */
export interface Slice extends CurveSlice {
  rowsCounted: number;
  intervals: Record<string, Interval>;
  outliers: { pairs: number; row: number; scoreWithout: number };
  levels: Record<RowMeasure, Uint8Array>;
  levelRange: [number, number];
  worst: Pair[];
}

export function cutCurves(grid: Curves, stop: number): CurveSlice {
  const scores = Object.entries(grid.scores).map(([name, values]) => [name, values[stop]]);
  return {
    radius: grid.counts.radii[stop]!,
    pairs: grid.pairs[stop]!,
    scores: Object.fromEntries(scores),
    lams: grid.counts.lams,
    within: grid.counts.within[stop]!,
    sums: grid.counts.sums[stop]!,
  };
}

function cut(grid: Grid, stop: number): Slice {
  const { kept, i, j, partners, distance, ratio, firstStop, cumulative } = grid.worst;
  const worst: Pair[] = [];
  for (let k = 0; k < firstStop.length && worst.length < kept; k++) {
    if (cumulative ? firstStop[k]! <= stop : firstStop[k] === stop) {
      const partner = partners?.[k];
      worst.push({ i: i[k]!, j: j[k]!, partner, distance: distance[k]!, ratio: ratio[k]! });
    }
  }
  const { outliers } = grid;
  const intervals = Object.entries(grid.intervals).map(([key, [low, high]]) => [
    key,
    [low[stop], high[stop]],
  ]);
  return {
    ...cutCurves(grid, stop),
    rowsCounted: grid.rowsCounted[stop]!,
    intervals: Object.fromEntries(intervals),
    outliers: {
      pairs: outliers.pairs[stop]!,
      row: outliers.row[stop]!,
      scoreWithout: outliers.scoreWithout[stop]!,
    },
    levels: { lle: grid.levels.lle[stop]!, as: grid.levels.as[stop]! },
    levelRange: grid.levelRange,
    worst,
  };
}

/** The slice at `r`, or at the nearest stop while Python has yet to send that one. */
export function sliceAt(series: Series, typed: Typed | undefined, r: number): Slice {
  const typedStop = typed?.grid?.counts.radii.indexOf(r) ?? -1;
  if (typed?.grid && typedStop >= 0) return cut(typed.grid, typedStop);
  return cut(series.grid, nearestIndex(series.grid.counts.radii, r));
}

type Counted = Pick<CurveSlice, "radius" | "pairs" | "lams" | "within">;

/** The stop whose counts hold at `lam` too. */
function stopFor(slice: Counted, lam: number): number | undefined {
  const above = bisectLeft(slice.lams, lam);
  // Counts only rise with λ, so between two stops that agree the count is known as well.
  const agree = slice.within[above - 1] === (slice.within[above] ?? slice.pairs);
  return slice.lams[above] === lam ? above : agree ? above - 1 : undefined;
}

function typedCell(table: "within" | "sums", radius: number, lam: number, typed?: Counts | null) {
  return typed?.[table][typed.radii.indexOf(radius)]?.[typed.lams.indexOf(lam)];
}

/** How many of a slice's near pairs have a ratio of at most `lam`. */
export function countWithin(slice: Counted, lam: number, typed?: Counts | null) {
  const stop = stopFor(slice, lam);
  return stop === undefined ? typedCell("within", slice.radius, lam, typed) : slice.within[stop];
}

/** The mean height of the curve from 0 to `lam`: 1 − mean(min(ratio, λ)) ÷ λ. */
export function areaUpTo(slice: CurveSlice, lam: number, typed?: Counts | null) {
  const stop = stopFor(slice, lam);
  const sum = stop === undefined ? typedCell("sums", slice.radius, lam, typed) : slice.sums[stop];
  const count = countWithin(slice, lam, typed);
  if (sum === undefined || count === undefined) return undefined;
  return (count - sum / lam) / slice.pairs;
}

/** The value that a level from 1 to 255 stands for, good for drawing but not for printing. */
export function levelValue([low, high]: [number, number], level: number): number {
  return low * (high / low) ** ((level - 1) / 254);
}

/** Where a pair stands in the order of scipy's `pdist`. */
export function pairPosition(rows: number, one: number, other: number): number {
  const [i, j] = other < one ? [other, one] : [one, other];
  return i * rows - (i * (i + 1)) / 2 + j - i - 1;
}

export function neighboursOf(table: Neighbours, rows: number, row: number, r: number) {
  const stop = table.radii.indexOf(r);
  if (stop < 0) return undefined;
  const found: number[] = [];
  for (let other = 0; other < rows; other++) {
    if (other !== row && table.firstStop[pairPosition(rows, row, other)]! <= stop)
      found.push(other);
  }
  return found;
}
