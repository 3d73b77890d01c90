/** Step 4: the lasso path, and where K cuts it. */

import { extent, range } from "d3-array";
import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import { linearTicks, logTicks } from "../../shared/draw/axes";
import { counted } from "../../shared/draw/format";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { Plot } from "../../shared/draw/plot";
import { nearestIndex } from "../../shared/stops";
import { Empty, Panel } from "../../shared/ui/controls";
import { Slider } from "../../shared/ui/slider";
import { clamped, signName } from "../numbers";
import type { Fit } from "../payload";
import type { Store, Surrogate } from "../store";
import { HEIGHT, MARGIN, Waiting } from "./common";

const MOST_K = 30;
const LABEL_PX = 12;
// The right margin has room for the labels.
const margin = { ...MARGIN, right: MARGIN.right + 14 };
// The path is straight in the penalty, so it bends on a logarithmic axis.
const POINTS_A_LEG = 6;

function Chart({ store, fit, surrogate }: { store: Store; fit: Fit; surrogate: Surrogate }) {
  const [ref, width] = useWidth(margin);
  const { superpixels, penalties, weights } = fit.path;
  const largest = penalties[0]!;
  // The path ends at a penalty of zero, which has no logarithm.
  const smallest = Math.min(...penalties.filter((penalty) => penalty > 1e-5 * largest)) / 2;
  const x = scaleLog([1.15 * largest, smallest], [0, width]).clamp(true);
  const [low = 0, high = 0] = extent([0, ...weights.flatMap((row) => [...row])]);
  const y = scaleLinear([low - 0.04 * (high - low), high + 0.1 * (high - low)], [HEIGHT, 0]);
  const between = (row: ArrayLike<number>, at: number) => {
    const [before, after] = [row[Math.floor(at)]!, row[Math.ceil(at)]!];
    return before + (at % 1) * (after - before);
  };
  const steps = range((penalties.length - 1) * POINTS_A_LEG + 1).map((k) => k / POINTS_A_LEG);
  const curve = (row: Float32Array) =>
    line<number>(
      (at) => x(between(penalties, at)),
      (at) => y(between(row, at)),
    )(steps)!;
  const cutAt = (knot: number) => x(penalties[knot]!);
  const move = ([across]: Point) =>
    store.set("k", fit.ks[nearestIndex(fit.knots.map(cutAt), across - margin.left)]!);
  const gestures = useGestures({ click: move, drag: (path) => move(path.at(-1)!) });

  const lines = superpixels
    .map((id, place) => {
      const [row, weight] = [weights[place]!, surrogate.weights[id]!];
      return { id, row, weight, end: y(row.at(-1)!) };
    })
    .sort((one, other) => Math.abs(one.weight) - Math.abs(other.weight));
  const labelled: typeof lines = [];
  for (const entry of lines.filter(({ weight }) => weight !== 0).reverse()) {
    if (labelled.every(({ end }) => Math.abs(end - entry.end) >= LABEL_PX)) labelled.push(entry);
  }
  const at = cutAt(surrogate.knot);
  const ascending = scaleLog([smallest, 1.15 * largest], [width, 0]);
  return (
    <div ref={ref} class="xw-plot xw-draggable">
      <Plot
        label="Each superpixel's lasso weight"
        {...{ width, height: HEIGHT, margin, gestures }}
        x={{
          title: width > 180 ? "Penalty (log scale, falling)" : "Penalty (log scale)",
          ticks: logTicks(ascending, 48),
        }}
        y={{ title: "Lasso weight", ticks: linearTicks(y, 55) }}
      >
        <rect class="xw-beyond" x={at} width={width - at} height={HEIGHT} />
        {lines.map(({ id, row, weight }) => (
          <path
            key={id}
            class="xw-lasso"
            d={curve(row)}
            data-sign={weight ? signName(weight) : undefined}
            data-pointed={id === store.pointed.value}
          />
        ))}
        {labelled.map(({ id, end }) => (
          <text key={id} class="xw-formula" x={width + 4} y={end + 4}>
            {id}
          </text>
        ))}
        <g class="xw-lam-line">
          <line x1={at} x2={at} y2={HEIGHT} />
          <rect x={at - 25} y="-8" width="50" height="18" rx="9" />
          <text x={at} y="5" text-anchor="middle">
            K = {store.k.value}
          </text>
        </g>
      </Plot>
    </div>
  );
}

export function LassoPath({ store }: { store: Store }) {
  const [fit, surrogate, k] = [store.fit.value, store.surrogate.value, store.k.value];
  const usable = store.cut.value!.inert.filter((flag) => !flag).length;
  return (
    <Panel
      name="path"
      title="Keep the first K"
      help="As the lasso's penalty falls, superpixels enter the fit one by one. Drag the line to move K."
    >
      {!(fit && surrogate) ? (
        <Waiting store={store} />
      ) : fit.path.superpixels.length > 0 ? (
        <Chart store={store} fit={fit} surrogate={surrogate} />
      ) : (
        <Empty>No superpixel moves the output</Empty>
      )}
      <Slider
        label="Regions K"
        symbol="K"
        stops={range(1, clamped(usable, 2, MOST_K) + 1)}
        value={k}
        onChange={(value) => store.setK(clamped(value, 1))}
      >
        {surrogate && (
          <>
            <b>{counted(surrogate.regions.length, "superpixel")}</b>, refitted with no penalty.
          </>
        )}
      </Slider>
    </Panel>
  );
}
