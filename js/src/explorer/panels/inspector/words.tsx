/** Texts one above the other, with each word coloured by its attribution. */

import { max } from "d3-array";
import { brief } from "../../../shared/draw/format";
import { Ramp } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import type { Side, ViewProps } from "./sides";

// The ends of the ramp are too dark to read a word on.
const DEPTH = 0.55;

export function HeatKey({ peak, depth = 1 }: { peak: number; depth?: number }) {
  const { diverging } = useTheme();
  return (
    <span class="xw-heat-key xw-signed-key">
      <Ramp ramp={(t) => diverging(0.5 + depth * (t - 0.5))} />
      <span>{brief(-peak || 0, 2)}: lowers the output</span>
      <span>raises it: {brief(peak, 2)}</span>
    </span>
  );
}

/** Each side's attributions under the explainer in focus, and the largest of them all. */
export function inFocus({ sides, explainers, focus }: ViewProps) {
  const values = (side: Side) => side.attributions[explainers.indexOf(focus)]?.values;
  return { values, peak: max(sides, (side) => max(values(side) ?? [], Math.abs)) ?? 0 };
}

export function Words(props: ViewProps) {
  const { diverging } = useTheme();
  const entries = props.store.overview.value!.entries!;
  const { values, peak } = inFocus(props);
  return (
    <div class="xw-texts">
      {props.sides.map((side) => (
        <>
          {side.card}
          <p dir="auto" class="tex2jax_ignore mathjax_ignore">
            {side.values[0] === 0 && <i class="xw-soft">An empty text</i>}
            {Array.from(side.values.filter(Boolean), (place, k) => {
              const [entry, value] = [entries[place - 1]!, values(side)?.[k] ?? 0];
              const background = diverging(0.5 + (DEPTH * value) / (2 * peak || 1));
              return (
                <>
                  <span title={brief(value)} style={{ background }}>
                    {entry.trim()}
                  </span>
                  {/\s$/.test(entry) && " "}
                </>
              );
            })}
          </p>
        </>
      ))}
      <span />
      {peak > 0 && <HeatKey peak={peak} depth={DEPTH} />}
    </div>
  );
}
