/** The marks and keys that the inspector's views share. */

import { max } from "d3-array";
import { brief } from "../../../shared/draw/format";
import { Ramp } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import type { Side, ViewProps } from "./sides";

/** The colour of what differs in the input, as in `_views/inspector.py`. */
export const MARK = "#9353f5";
export const CHANGE = "Change in the explanation";
// The ends of the ramp are too dark to read a word on.
export const DEPTH = 0.55;

export const peakOf = (rows: ArrayLike<number>[]) =>
  max(rows, (row) => max(Array.from(row, Math.abs))) ?? 0;

export const withMargin = (value: number, margin?: number) =>
  brief(value) + (margin ? ` ± ${brief(margin, 2)}` : "");

/** A side's attributions under the explainer in focus, unless that is the model itself. */
export const inFocus = ({ explainers, focus }: ViewProps, side: Side) =>
  side.attributions[explainers.indexOf(focus)];

/** The attributions of each side's tokens or nodes, and their change along `difference.places`. */
export function byPart(props: ViewProps) {
  const { sides, difference } = props;
  const taken = (field: "values" | "margins") =>
    sides.map((side) => side.drawing!.features.map((k) => inFocus(props, side)?.[field]?.[k] ?? 0));
  const values = taken("values");
  const change = difference?.places.map(([a, b]) => (values[1]![b] ?? 0) - (values[0]![a] ?? 0));
  const peak = peakOf([...values, change ?? []]);
  return { values, margins: taken("margins"), change: peak ? change : undefined, peak };
}

export function useShade(peak: number) {
  const { diverging } = useTheme();
  return (value: number) => diverging(0.5 + (DEPTH * value) / (2 * peak || 1));
}

export function Bar({ value, reach, margin }: { value: number; reach: number; margin?: number }) {
  const at = (place: number) => 50 + (50 * place) / reach;
  const span = (from: number, to: number) => ({
    left: `${at(Math.min(from, to))}%`,
    width: `${Math.abs(at(to) - at(from))}%`,
  });
  return (
    <div title={margin ? withMargin(value, margin) : undefined}>
      <span>{brief(value)}</span>
      <span class="xw-bar">
        <span style={span(0, value)} />
        {!!margin && <i class="xw-whisker" style={span(value - margin, value + margin)} />}
      </span>
    </div>
  );
}

export function HeatKey({ peak, depth = DEPTH }: { peak: number; depth?: number }) {
  const { diverging } = useTheme();
  return peak ? (
    <span class="xw-heat-key xw-signed-key">
      <Ramp ramp={(t) => diverging(0.5 + depth * (t - 0.5))} />
      <span>{brief(-peak, 2)}: lowers the output</span>
      <span>raises it: {brief(peak, 2)}</span>
    </span>
  ) : null;
}

export const MarkKey = ({ children }: { children: string | undefined }) =>
  children ? <span class="xw-mark-key">{children}</span> : null;

export const WhiskerKey = () => <span class="xw-whisker-key">95% interval</span>;
