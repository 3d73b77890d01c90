/** Colours the rows of the scatter plot by how rough their explanations are. */

import { range } from "d3-array";
import { type Colouring, rampStyle } from "../../../shared/draw/colouring";
import { brief } from "../../../shared/draw/format";
import { tally } from "../../../shared/draw/histogram";
import type { Theme } from "../../../shared/draw/theme";
import { levelValue, type Slice } from "../../state/lookup";

export function byLle(theme: Theme, slice: Slice, drawn: number): Colouring {
  const counts = tally(slice.levels.lle);
  const counted = slice.levels.lle.length - counts[0]!;
  // The ramp skips the lowest twentieth: flat regions have ratios of almost nothing.
  let [low, passed] = [1, counts[1]!];
  while (low < 255 && passed <= counted / 20) passed += counts[++low]!;
  const high = Math.max(low, ...range(256).filter((level) => counts[level]! > 0));
  const styles = range(256).map((level) => rampStyle(theme, (level - low) / (high - low || 1)));
  styles[0] = { colour: theme.muted, shape: 4, size: 0.6 };
  const roughly = (level: number) => `≈ ${brief(levelValue(slice.levelRange, level), 2)}`;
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
