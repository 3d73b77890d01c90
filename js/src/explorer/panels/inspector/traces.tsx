/** Series side by side: each channel's trace, over its attributions. */

import { extent, range, sort, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import { brief, count } from "../../../shared/draw/format";
import { heatImage, Raster } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import type { Block } from "../../state/payload";
import type { ViewProps } from "./sides";
import { HeatKey, inFocus } from "./words";

const MOST_CHANNELS = 8;
const DEPTH = 0.7;

export function Traces(props: ViewProps) {
  const { diverging } = useTheme();
  const { store, sides } = props;
  const { channels, steps } = store.overview.value!.traces!;
  const { values, peak } = inFocus(props);
  const of = (flat: Block["flat"] | undefined, channel: number) =>
    Array.from(flat?.subarray(channel * steps, (channel + 1) * steps) ?? []);
  const weight = (channel: number) =>
    sum(sides, (side) => sum(of(values(side), channel), Math.abs));
  const shown = sort(sort(range(channels), (channel) => -weight(channel)).slice(0, MOST_CHANNELS));
  return (
    <>
      <div class="xw-traces" style={{ "--xw-columns": sides.length }}>
        <span />
        {sides.map((side) => side.card)}
        {shown.map((channel) => {
          const [low = 0, high = 0] = extent(sides.flatMap((side) => of(side.values, channel)));
          const y = scaleLinear([low, high], [92, 8]);
          const trace = line<number>(
            (_, k) => k + 0.5,
            (value) => y(value),
          ).defined(Number.isFinite);
          return (
            <>
              <span>
                Channel {channel}
                <small>
                  {brief(low)} to {brief(high)}
                </small>
              </span>
              {sides.map((side) => {
                const own = of(values(side), channel);
                const heat = (step: number) => (DEPTH * own[step]!) / peak || 0;
                return (
                  <div key={side.name} class="xw-trace">
                    <Raster
                      label={`${side.name}, channel ${channel}`}
                      image={heatImage({ width: steps, height: 1 }, heat, diverging)}
                    />
                    <svg viewBox={`0 0 ${steps} 100`} preserveAspectRatio="none" aria-hidden="true">
                      <path d={trace(of(side.values, channel)) ?? ""} />
                    </svg>
                  </div>
                );
              })}
            </>
          );
        })}
        <span />
        {sides.map(({ name }) => (
          <span key={name} class="xw-heat-key">
            <span>step 0</span>
            <span>step {count(steps - 1)}</span>
          </span>
        ))}
        <span />
        {peak > 0 && <HeatKey peak={peak} depth={DEPTH} />}
      </div>
      {channels > MOST_CHANNELS && (
        <p class="xw-caption">
          The {MOST_CHANNELS} of {count(channels)} channels that weigh most.
        </p>
      )}
    </>
  );
}
