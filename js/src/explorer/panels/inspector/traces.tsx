/** Series side by side: each channel's trace over its attributions, and the change in both. */

import { extent, range, sort, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import type { ComponentChildren } from "preact";
import { brief, count } from "../../../shared/draw/format";
import { heatImage, Raster } from "../../../shared/draw/raster";
import { useTheme } from "../../../shared/draw/theme";
import { contrast } from "./feature-bars";
import { CHANGE, HeatKey, inFocus, MarkKey, peakOf } from "./marks";
import type { ViewProps } from "./sides";

const MOST_CHANNELS = 8;
const DEPTH = 0.7;

export function Traces(props: ViewProps) {
  const { diverging } = useTheme();
  const { store, sides, focus } = props;
  const { channels, steps } = store.overview.value!.traces!;
  const names = store.overview.value!.channelNames!;
  const own = sides.map((side) => inFocus(props, side)?.values ?? []);
  const values = own.length === 2 && own[0]!.length > 0 ? [...own, contrast(own)] : own;
  const peak = peakOf(values);
  const of = (flat: ArrayLike<number>, channel: number) =>
    range(steps).map((step) => flat[channel * steps + step]!);
  const weight = (channel: number) => sum(values, (flat) => sum(of(flat, channel), Math.abs));
  const shown = sort(sort(range(channels), (channel) => -weight(channel)).slice(0, MOST_CHANNELS));
  const across = (_: unknown, step: number) => step + 0.5;
  const trace = (of: number[], y: (value: number) => number) => (
    <path d={line<number>(across, y).defined(Number.isFinite)(of) ?? ""} />
  );
  const cell = (place: number, name: string, channel: number, marks: ComponentChildren) => {
    const heat = (step: number) => (DEPTH * values[place]![channel * steps + step]!) / peak || 0;
    return (
      <div class="xw-trace">
        <Raster
          label={`${name}, ${names[channel]}`}
          image={heatImage({ width: steps, height: 1 }, heat, diverging)}
        />
        <svg viewBox={`0 0 ${steps} 100`} preserveAspectRatio="none" aria-hidden="true">
          {marks}
        </svg>
      </div>
    );
  };
  return (
    <>
      <div class="xw-traces" style={{ "--xw-columns": values.length }}>
        <span />
        {sides.map((side) => side.card)}
        {values[2] && <div class="xw-change-card">{CHANGE}</div>}
        {shown.map((channel) => {
          const traces = sides.map((side) => of(side.values, channel));
          const [low = 0, high = 0] = extent(traces.flat());
          const y = scaleLinear([low, high], [86, 8]);
          const gaps = traces[1] ? contrast(traces) : [];
          const between = area<number>(across, y, (_, k) => y(traces[0]![k]!)).defined((value, k) =>
            Number.isFinite(value + traces[0]![k]!),
          );
          const marks = traces[1] && (
            <g>
              <path d={between(traces[1]) ?? ""} opacity={0.45} />
              <path d={gaps.map((gap, k) => (gap ? `M${k} 95h1v5h-1z` : "")).join("")} />
            </g>
          );
          return (
            <>
              <span>
                {names[channel]}
                <small>
                  {brief(low)} to {brief(high)}
                </small>
              </span>
              {sides.map(({ name }, k) =>
                cell(k, name, channel, [k === 1 && marks, trace(traces[k]!, y)]),
              )}
              {values[2] &&
                cell(
                  2,
                  "Change",
                  channel,
                  trace(of(values[2], channel), (value) => 50 - (45 * value) / (peak || 1)),
                )}
            </>
          );
        })}
        <span />
        {values.map((_, k) => (
          <span key={k} class="xw-heat-key">
            <span>step 0</span>
            <span>step {count(steps - 1)}</span>
          </span>
        ))}
      </div>
      <div class="xw-keys">
        <HeatKey peak={peak} depth={DEPTH} />
        <span>{focus.inspected?.title}</span>
        <MarkKey>{sides[1] && "The steps that differ"}</MarkKey>
      </div>
      {channels > MOST_CHANNELS && (
        <p class="xw-caption">
          The {MOST_CHANNELS} of {count(channels)} channels that weigh most.
        </p>
      )}
    </>
  );
}
