/** The kernel's curve, over a histogram of the samples' distances from the image. */

import { bin, max, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import { linearTicks } from "../../shared/draw/axes";
import { useWidth } from "../../shared/draw/hooks";
import { Plot } from "../../shared/draw/plot";
import type { Fit } from "../payload";
import { proximity } from "../store";

const MARGIN = { left: 42, right: 8, top: 6, bottom: 38 };
// The bars stay clear of the formula.
const TALLEST_BAR = 0.7;
const [BINS, CURVE_POINTS] = [40, 80];

export function Kernel({ fit, sigma }: { fit: Fit; sigma: number }) {
  const [ref, width] = useWidth(MARGIN);
  const height = Math.min(150, 0.45 * (width + MARGIN.left + MARGIN.right));
  const farthest = 1.1 * max(fit.distances)! || 1;
  const x = scaleLinear([0, farthest], [0, width]);
  const y = scaleLinear([0, 1], [height, 0]);
  const bins = bin()
    .domain([0, farthest])
    .thresholds(range(1, BINS).map((step) => (step * farthest) / BINS))(fit.distances);
  const tallest = max(bins, ({ length }) => length)!;
  const weight = (distance: number) => proximity(distance, sigma);
  const curve = range(CURVE_POINTS + 1).map((step) => (step * farthest) / CURVE_POINTS);
  return (
    <div ref={ref} class="xw-kernel">
      <Plot
        label="Weight against distance from the image, over the distances of the copies"
        {...{ width, height, margin: MARGIN }}
        x={{
          title: `Distance ${width > 240 ? "from the image " : ""}(bars: copies)`,
          ticks: linearTicks(x, 60),
        }}
        y={{ title: "Weight", ticks: linearTicks(y, 60) }}
      >
        {bins.map(({ x0, length }) => (
          <rect
            key={x0}
            class="xw-bars-outside"
            x={x(x0!)}
            width={Math.max(1, width / BINS - 1)}
            y={y((TALLEST_BAR * length) / tallest)}
            height={height - y((TALLEST_BAR * length) / tallest)}
          />
        ))}
        <path class="xw-kernel-curve" d={line<number>(x, (at) => y(weight(at)))(curve)!} />
        {fit.examples.map((sample) => {
          const distance = fit.distances[sample]!;
          return <circle key={sample} cx={x(distance)} cy={y(weight(distance))} r="3.5" />;
        })}
        <text class="xw-formula" x={width} y="15" text-anchor="end">
          exp(−distance² / σ²)
        </text>
      </Plot>
    </div>
  );
}
