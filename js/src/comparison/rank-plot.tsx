/** A numbered point for each model, named too where there is room. */

import { scaleLinear } from "d3-scale";
import { linearTicks, shorten } from "../shared/draw/axes";
import { brief } from "../shared/draw/format";
import { useWidth } from "../shared/draw/hooks";
import { Plot } from "../shared/draw/plot";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { paddedExtent } from "../shared/draw/viewport";
import type { Store } from "./store";

const MARGIN = { top: 8, right: 8, bottom: 40, left: 60 };
const HEIGHT = 250;
const RADIUS = 9;
const CHARACTER_PX = 6.3;

export interface Mark {
  model: number;
  name: string;
  rank: number;
  value: number;
}

interface Box {
  left: number;
  right: number;
  y: number;
}

/** Put each name to the right of its point, or else to the left, or else nowhere. */
function placeNames(points: { x: number; y: number; text: string }[], width: number) {
  const taken: Box[] = points.map(({ x, y }) => ({ left: x - RADIUS, right: x + RADIUS, y }));
  const isFree = ({ left, right, y }: Box) =>
    left >= 0 &&
    right <= width &&
    taken.every((box) => box.right < left || box.left > right || Math.abs(box.y - y) > RADIUS + 6);
  return points.map(({ x, y, text }) => {
    const [gap, length] = [RADIUS + 3, CHARACTER_PX * text.length];
    const sides = [x + gap, x - gap - length].map((left) => ({ left, right: left + length, y }));
    const side = sides.findIndex(isFree);
    if (side < 0) return null;
    taken.push(sides[side]!);
    return side === 0 ? { x: gap, anchor: "start" as const } : { x: -gap, anchor: "end" as const };
  });
}

export function RankPlot({ store, marks }: { store: Store; marks: Mark[] }) {
  const [ref, width] = useWidth(MARGIN);
  const of = store.overview.value!.ranks.psnr ? "the reconstructions" : "the last hidden layer";
  const xTitle = `${store.centred.value ? "Centred stable" : "Stable"} rank of ${of}`;
  const yTitle = `${store.score.value.title}: ${store.focus.value.title}`;
  const colour = seriesColour(useTheme(), store.focus.value.slot);
  const x = scaleLinear(paddedExtent(marks.map(({ rank }) => rank)), [0, width]);
  const y = scaleLinear(paddedExtent(marks.map(({ value }) => value)), [HEIGHT, 0]);
  // The padding must not suggest values that the score cannot take.
  const ceiling = store.score.value.higherIsSteadier ? y(1) - 0.5 : 0;
  const yTicks = linearTicks(y, 50).filter(({ at }) => at >= ceiling && at <= y(0) + 0.5);
  const points = marks.map((mark) => ({
    ...mark,
    x: x(mark.rank),
    y: y(mark.value),
    text: shorten(mark.name, 20),
  }));
  const names = placeNames(points, width);
  const hovered = points.find(({ model }) => model === store.hovered.value);
  return (
    <div ref={ref} style={{ "--xw-accent": colour }}>
      <Plot
        label={`${yTitle}, against ${xTitle}`}
        {...{ width, height: HEIGHT, margin: MARGIN }}
        x={{ title: xTitle, ticks: marks.length ? linearTicks(x, 80) : [] }}
        y={{ title: yTitle, ticks: marks.length ? yTicks : [] }}
      >
        {points.map((point, k) => (
          <g
            key={point.model}
            class="xw-model-point"
            transform={`translate(${point.x},${point.y})`}
            data-shown={store.shown.value.includes(point.model)}
            onPointerEnter={() => store.hover(point.model)}
            onPointerLeave={() => store.hover(undefined)}
          >
            <title>{`${point.name}: rank ${brief(point.rank, 4)}, score ${brief(point.value, 4)}`}</title>
            <circle r={RADIUS} />
            <text class="xw-model-number" dy="0.35em">
              {point.model + 1}
            </text>
            {names[k] && (
              <text x={names[k].x} dy="0.35em" text-anchor={names[k].anchor}>
                {point.text}
              </text>
            )}
          </g>
        ))}
        {hovered && <circle class="xw-model-halo" cx={hovered.x} cy={hovered.y} r={RADIUS + 3} />}
      </Plot>
    </div>
  );
}
