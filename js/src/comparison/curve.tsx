/** One model's astuteness curve, over the faint curves of the others. */

import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import { useMemo } from "preact/hooks";
import { BottomAxis, LeftAxis, linearTicks, logTicks, type Scale } from "../shared/draw/axes";
import { type Point, useGestures } from "../shared/draw/hooks";
import { symbolPath } from "../shared/draw/symbols";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { nearestIndex } from "../shared/stops";
import type { Curve, Store } from "./store";

export const LEFT_PX = 48;
const MARGIN = { top: 8, right: 4, bottom: 48 };
const HEIGHT = 140;
const y = scaleLinear([0, 1], [HEIGHT, 0]);

function pathOf(curve: Curve | null, x: Scale): string {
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
  width: number;
}

function Lines({ store, model, width, x }: CurveProps & { x: Scale }) {
  const pathFor = (one: number) => pathOf(store.curve(store.series.value, one), x);
  const others = store.shown.value.filter((one) => one !== model);
  const size = { width, height: HEIGHT };
  return (
    <>
      <LeftAxis ticks={linearTicks(y, 60)} title="Astuteness" margin={LEFT_PX} grid {...size} />
      <BottomAxis ticks={logTicks(x, 42)} title="λ (log scale)" {...size} />
      <path class="xw-other-curves" d={others.map(pathFor).join("")} />
      <path
        class="xw-curve"
        d={pathFor(model)}
        fill="none"
        stroke={seriesColour(useTheme(), store.focus.value.slot)}
        stroke-width="2.4"
      />
    </>
  );
}

export function CurveChart({ store, model, width: outer }: CurveProps) {
  const theme = useTheme();
  const width = outer - LEFT_PX - MARGIN.right;
  const { plotted, models } = store.overview.value!;
  const x = useMemo(() => scaleLog([plotted[0]!, plotted.at(-1)!], [0, width]), [plotted, width]);
  const moveTo = ([across]: Point) =>
    store.set("lam", plotted[nearestIndex(plotted, x.invert(across))]!);
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const { slot } = store.focus.value;
  const lamX = x(store.lam.value);
  const onAxis = lamX >= 0 && lamX <= width;
  const astuteness = store.value("astuteness", store.series.value, model) ?? Number.NaN;
  return (
    <svg
      width={outer}
      height={HEIGHT + MARGIN.top + MARGIN.bottom}
      role="img"
      aria-label={`Astuteness against λ for ${models[model]!.name}`}
    >
      <g transform={`translate(${LEFT_PX},${MARGIN.top})`}>
        <Lines store={store} model={model} width={width} x={x} />
        {onAxis && (
          <g class="xw-lam-line">
            <line x1={lamX} x2={lamX} y1={-4} y2={HEIGHT} />
          </g>
        )}
        {onAxis && astuteness >= 0 && (
          <path
            transform={`translate(${lamX},${y(astuteness)})`}
            d={symbolPath(slot ?? 0, 76)}
            fill={seriesColour(theme, slot)}
            stroke={theme.paper}
            stroke-width="1.3"
          />
        )}
        <rect class="xw-lam-handle" width={width} height={HEIGHT} {...gestures} />
      </g>
    </svg>
  );
}
