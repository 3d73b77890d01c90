/** One model's astuteness curve, over the faint curves of the others. */

import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import { linearTicks, logTicks, type Scale } from "../shared/draw/axes";
import { SIDES } from "../shared/draw/field";
import { useChartHeight } from "../shared/draw/fit";
import { type Point, useGestures } from "../shared/draw/hooks";
import { Plot } from "../shared/draw/plot";
import { symbolPath } from "../shared/draw/symbols";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { nearestIndex } from "../shared/stops";
import type { Curve, Store } from "./store";

const MARGIN = { ...SIDES, top: 6, bottom: 40 };
/** Of the height that a curve and its vectors have together. */
export const CURVE_SHARE = 0.36;

function pathOf(curve: Curve | null, x: Scale, y: Scale): string {
  const pairs = curve?.result.pairs[curve.stop];
  if (!pairs) return "";
  const [low = 0, high = 0] = x.domain();
  const within = curve.result.within[curve.stop]!;
  const points = Array.from(curve.lams, (lam, k): Point => [lam, within[k]! / pairs]);
  const trace = line<Point>(
    ([lam]) => x(lam),
    ([, astuteness]) => y(astuteness),
  ).digits(1);
  return trace(points.filter(([lam]) => lam >= low && lam <= high)) ?? "";
}

interface CurveProps {
  store: Store;
  model: number;
  /** Of the plotting area. */
  width: number;
}

/** Alone in reading λ, so that a drag redraws nothing else. */
function LamMarker({ store, model, width, x, y }: CurveProps & { x: Scale; y: Scale }) {
  const theme = useTheme();
  const { slot } = store.focus.value;
  const [at, astuteness] = [x(store.lam.value), store.astuteness(model) ?? Number.NaN];
  if (!(at >= 0 && at <= width)) return null;
  return (
    <g class="xw-lam-line">
      <line x1={at} x2={at} y1={-4} y2={y(0)} />
      {astuteness >= 0 && (
        <path
          transform={`translate(${at},${y(astuteness)})`}
          d={symbolPath(slot ?? 0, 76)}
          fill={seriesColour(theme, slot)}
          stroke={theme.paper}
          stroke-width="1.3"
        />
      )}
    </g>
  );
}

export function CurveChart(props: CurveProps) {
  const { store, model, width } = props;
  const { plotted, models } = store.overview.value!;
  const x = scaleLog([plotted[0]!, plotted.at(-1)!], [0, width]);
  const height = Math.round(CURVE_SHARE * useChartHeight());
  const y = scaleLinear([0, 1], [height, 0]);
  const moveTo = ([across]: Point) =>
    store.set("lam", plotted[nearestIndex(plotted, x.invert(across))]!);
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const pathFor = (one: number) => pathOf(store.curve(one), x, y);
  const others = store.shown.value.filter((one) => one !== model);
  const colour = seriesColour(useTheme(), store.focus.value.slot);
  return (
    <Plot
      label={`Astuteness against λ for ${models[model]!.name}`}
      {...{ width, height, margin: MARGIN }}
      x={{ title: "λ (log scale)", ticks: logTicks(x, 42) }}
      y={{ title: "Astuteness", ticks: linearTicks(y, 60) }}
    >
      <path class="xw-other-curves" d={others.map(pathFor).join("")} />
      <path class="xw-curve" d={pathFor(model)} fill="none" stroke={colour} stroke-width="2.4" />
      <LamMarker {...props} x={x} y={y} />
      <rect class="xw-lam-handle" width={width} height={height} {...gestures} />
    </Plot>
  );
}
