/** Step 3: how well the surrogate follows the model. */

import { extent, least, max, range, sort } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo, useState } from "preact/hooks";
import { linearTicks } from "../../shared/draw/axes";
import { brief, count, share } from "../../shared/draw/format";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { Plot } from "../../shared/draw/plot";
import { Panel } from "../../shared/ui/controls";
import type { Fit } from "../payload";
import { hiddenIn, proximity, type Store, type Surrogate } from "../store";
import { HEIGHT, isPress, MARGIN, Waiting } from "./common";
import { SampleCard } from "./samples";

const REACH_PX = 16;
const SHOWN_TERMS = 2;

function Scatter({ store, fit, surrogate }: { store: Store; fit: Fit; surrogate: Surrogate }) {
  const [ref, width] = useWidth(MARGIN);
  const [pointed, setPointed] = useState<number>();
  const { x, y, places, dots } = useMemo(() => {
    const samples = range(fit.values.length);
    const predicted = samples.map(surrogate.atSample);
    const [low = 0, high = 1] = extent([...fit.values, ...predicted]);
    const room = 0.05 * (high - low) || 0.5;
    const x = scaleLinear([low - room, high + room], [0, width]);
    const y = scaleLinear(x.domain(), [HEIGHT, 0]);
    const places = samples.map((k): Point => [x(fit.values[k]!), y(predicted[k]!)]);
    const weights = Array.from(fit.distances, (distance) => proximity(distance, fit.sigma));
    const heaviest = max(weights.slice(1)) || 1;
    const dots = samples.slice(1).map((k) => {
      const radius = Math.max(0.8, 4 * Math.sqrt(weights[k]! / heaviest));
      return <circle key={k} cx={places[k]![0]} cy={places[k]![1]} r={radius} />;
    });
    return { x, y, places, dots: <g class="xw-fit-dots">{dots}</g> };
  }, [fit, surrogate, width]);
  const nearest = (at: Point | null) => {
    if (!at) return undefined;
    const gap = (k: number) =>
      Math.hypot(places[k]![0] + MARGIN.left - at[0], places[k]![1] + MARGIN.top - at[1]);
    const found = least(range(places.length), gap)!;
    return gap(found) < REACH_PX ? found : undefined;
  };
  const hide = (sample?: number) => {
    if (sample !== undefined && sample < places.length) store.set("hidden", hiddenIn(fit, sample));
  };
  const gestures = useGestures({
    hover: (at) => setPointed(nearest(at)),
    click: (at) => hide(nearest(at)),
  });
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const order = sort(range(places.length), (sample) => fit.values[sample]);
      setPointed(order[order.indexOf(pointed ?? 0) + step] ?? pointed ?? 0);
    } else if (isPress(event)) hide(pointed);
    else return;
    event.preventDefault();
  };
  const [ownX, ownY] = places[0]!;
  const marked = places[pointed ?? -1];
  const onRight = ownX > width / 2;
  return (
    <div
      ref={ref}
      class="xw-plot"
      role="application"
      aria-label="The copies. Left and right arrows move among them; Enter hides what one hides."
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the plot takes the arrow keys
      tabIndex={0}
      onKeyDown={onKeyDown}
      onBlur={() => setPointed(undefined)}
    >
      <Plot
        label="The surrogate against the model"
        {...{ width, height: HEIGHT, margin: MARGIN, gestures }}
        x={{ title: "Model", ticks: linearTicks(x, 65) }}
        y={{ title: "Surrogate", ticks: linearTicks(y, 55) }}
      >
        <line class="xw-diagonal" y1={HEIGHT} x2={width} />
        {dots}
        <path class="xw-original" d={`M${ownX} ${ownY - 7}l7 7l-7 7l-7 -7z`} />
        <text
          class="xw-formula"
          x={ownX + (onRight ? -11 : 11)}
          y={ownY + 4}
          text-anchor={onRight ? "end" : "start"}
        >
          Original
        </text>
        {marked && <circle class="xw-ring" cx={marked[0]} cy={marked[1]} r="6" />}
      </Plot>
      {marked && (
        <div class="xw-card xw-sample" data-side={marked[0] > width / 2 ? "left" : "right"}>
          <SampleCard store={store} fit={fit} sample={pointed!} />
        </div>
      )}
    </div>
  );
}

function Equation({ surrogate: { intercept, regions, weights } }: { surrogate: Surrogate }) {
  return (
    <p class="xw-equation xw-clipped">
      <i>g</i> = {brief(intercept, 2)}
      {regions.slice(0, SHOWN_TERMS).map((id) => (
        <span key={id}>
          {weights[id]! > 0 ? " + " : " − "}
          {brief(Math.abs(weights[id]!), 2)} <i>z</i>
          <sub>{id}</sub>
        </span>
      ))}
      {regions.length > SHOWN_TERMS && " + …"}
    </p>
  );
}

export function SurrogateFit({ store }: { store: Store }) {
  const [fit, surrogate] = [store.fit.value, store.surrogate.value];
  return (
    <Panel
      name="fit"
      title="Fit a linear surrogate"
      help="Each dot is a copy, sized by its weight. A faithful surrogate keeps them on the diagonal."
    >
      {fit && surrogate ? (
        <>
          <Scatter store={store} fit={fit} surrogate={surrogate} />
          <Equation surrogate={surrogate} />
          <p class="xw-caption">
            Each <i>z</i> is 1 if its superpixel is shown, or else 0.{" "}
            {Number.isNaN(surrogate.rSquared) ? (
              "The weighted copies all get the same output."
            ) : (
              <b class="xw-unbroken">Weighted R² = {share(surrogate.rSquared)}.</b>
            )}
            {fit.samples > fit.values.length && ` The first ${count(fit.values.length)} are drawn.`}
          </p>
        </>
      ) : (
        <Waiting store={store} />
      )}
    </Panel>
  );
}
