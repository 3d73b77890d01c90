/** The values at which a slider rests. */

import { minIndex } from "d3-array";

/** Sorted, with each value once. */
export function mergeStops(...lists: Iterable<number>[]): number[] {
  return [...new Set(lists.flatMap((list) => [...list]))].sort((a, b) => a - b);
}

export function nearestIndex(stops: Iterable<number>, value: number): number {
  return minIndex(stops, (stop) => Math.abs(stop - value));
}
