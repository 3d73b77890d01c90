/** Colours the rows by an outcome, or by how rough their explanations are. */

import { range } from "d3-array";
import { useMemo } from "preact/hooks";
import { byOutcome, type Colouring, rampStyle } from "../../../shared/draw/colouring";
import { brief } from "../../../shared/draw/format";
import { tally } from "../../../shared/draw/histogram";
import { type Theme, useTheme } from "../../../shared/draw/theme";
import type { Column } from "../../../shared/payload";
import { levelValue, type Slice } from "../../state/lookup";
import type { Series } from "../../state/payload";
import type { Store } from "../../state/store";

/** The range skips the lowest twentieth: flat regions have ratios of almost nothing. */
function usualRange(slice: Slice) {
  const counts = tally(slice.levels.lle);
  const counted = slice.levels.lle.length - counts[0]!;
  let [low, passed] = [1, counts[1]!];
  while (low < 255 && passed <= counted / 20) passed += counts[++low]!;
  const high = Math.max(low, ...range(256).filter((level) => counts[level]! > 0));
  return [low, high].map((level) => levelValue(slice.levelRange, level));
}

function byLle(theme: Theme, slice: Slice, drawn: number, beside: Slice | null): Colouring {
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

export interface Coloured {
  store: Store;
  series: Series;
  /** What colours the rows; null for LLE. */
  outcome: Column | null;
  /** The explainer in the other plot, if there are two. */
  beside: Series | undefined;
}

export function useColouring({ store, series, outcome, beside }: Coloured, unwanted = false) {
  const theme = useTheme();
  const { drawn, rows } = store.overview.value!;
  const slice = outcome || unwanted ? null : store.readingOf(series).slice;
  // Two plots share one range of colours, unless their ratios differ in unit.
  const rival = slice && beside?.unit === series.unit ? store.readingOf(beside).slice : null;
  return useMemo(() => {
    if (unwanted) return null;
    return slice ? byLle(theme, slice, drawn?.length ?? rows, rival) : byOutcome(theme, outcome!);
  }, [theme, outcome, slice, rival, unwanted]);
}
