import { max, min } from "d3-array";
import type { Series } from "./payload";

/** The stretch of Python's long ladder of λ values over which some curve rises. */
export function usefulLams(ladder: Float64Array, series: Series[]): number[] {
  const ranges = series.flatMap(({ grid: { lamRange } }) => (lamRange ? [lamRange] : []));
  const low = min(ranges, ([from]) => from) ?? 0.1;
  const high = max(ranges, ([, to]) => to) ?? 10;
  // A margin at both ends shows each curve flat before and after its rise.
  const useful = [...ladder].filter((lam) => lam >= low / 1.3 && lam <= high * 1.3);
  return useful.length > 1 ? useful : [...ladder].filter((lam) => lam > 0);
}
