/** Colours the rows of the scatter plot by how rough their explanations are. */

import { range } from "d3-array";
import { type Colouring, rampStyle } from "../../../shared/draw/colouring";
import { brief } from "../../../shared/draw/format";
import { tally } from "../../../shared/draw/histogram";
import type { Theme } from "../../../shared/draw/theme";
import { levelValue, type Slice } from "../../state/lookup";

/** The range skips the lowest twentieth: flat regions have ratios of almost nothing. */
function usualRange(slice: Slice) {
  const counts = tally(slice.levels.lle);
  const counted = slice.levels.lle.length - counts[0]!;
  let [low, passed] = [1, counts[1]!];
  while (low < 255 && passed <= counted / 20) passed += counts[++low]!;
  const high = Math.max(low, ...range(256).filter((level) => counts[level]! > 0));
  return [low, high].map((level) => levelValue(slice.levelRange, level));
}

export function byLle(theme: Theme, slice: Slice, drawn: number, beside: Slice | null): Colouring {
  const counted = slice.levels.lle.length - tally(slice.levels.lle)[0]!;
  const ends = [...usualRange(slice), ...(beside ? usualRange(beside) : [])];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const place = (level: number) =>
    Math.log(levelValue(slice.levelRange, level) / low) / (Math.log(high / low) || 1);
  const styles = range(256).map((level) =>
    rampStyle(theme, Math.max(0, Math.min(1, place(level)))),
  );
  styles[0] = { colour: theme.muted, shape: 4, size: 0.6 };
  const roughly = (value: number) => `≈ ${brief(value, 2)}`;
  return {
    groups: slice.levels.lle,
    styles,
    labels: counted < drawn ? ["no neighbour"] : [],
    ramp:
      slice.scores.max_ratio! > 0
        ? { title: "LLE", low: roughly(low), high: roughly(high) }
        : undefined,
  };
}
