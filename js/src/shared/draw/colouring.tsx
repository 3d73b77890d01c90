/** How the rows of a scatter plot are coloured, and the key that says so. */

import { extent, range } from "d3-array";
import type { Column } from "../payload";
import { brief } from "./format";
import type { MarkStyle, Paint } from "./marks";
import { Ramp } from "./raster";
import { Swatch } from "./symbols";
import { cycle, type Theme, useTheme } from "./theme";

export interface Colouring extends Paint {
  /** Labels of the first few styles. */
  labels: string[];
  ramp?: { title: string; low: string; high: string };
}

const MOST_LABELS = 12;

/** Larger values get larger markers as well as another colour. */
export function rampStyle(theme: Theme, t: number): MarkStyle {
  const confined = Math.max(0, Math.min(1, t));
  return { colour: theme.sequential(confined), shape: 0, size: 0.7 + 1.1 * confined };
}

export function byOutcome(theme: Theme, { title, values, levels }: Column): Colouring {
  if (levels) {
    const styles = levels.map((_, k) => ({ colour: cycle(theme.classes, k), shape: k, size: 1 }));
    return { groups: values, styles, labels: levels };
  }
  const [low = 0, high = 0] = extent(values);
  return {
    groups: Uint8Array.from(values, (value) => (255 * (value - low)) / (high - low || 1)),
    styles: range(256).map((step) => rampStyle(theme, step / 255)),
    labels: [],
    ramp: { title, low: brief(low), high: brief(high) },
  };
}

export function ColourKey({ colouring }: { colouring: Colouring }) {
  const { styles, labels, ramp } = colouring;
  const theme = useTheme();
  return (
    <ul class="xw-legend xw-key" aria-label="Key to the markers">
      {ramp && (
        <li>
          {ramp.title} {ramp.low} <Ramp ramp={theme.sequential} /> {ramp.high}
        </li>
      )}
      {labels.slice(0, MOST_LABELS).map((label, k) => (
        <li key={k}>
          <Swatch shape={styles[k]!.shape} colour={styles[k]!.colour} />
          {label}
        </li>
      ))}
      {labels.length > MOST_LABELS && <li>and {labels.length - MOST_LABELS} more</li>}
    </ul>
  );
}
