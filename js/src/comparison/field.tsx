/** One model's rows and explanation vectors, with its worst pairs in red. */

import { range } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useCallback, useMemo } from "preact/hooks";
import { columnTicks, type Scale } from "../shared/draw/axes";
import { useChartHeight } from "../shared/draw/fit";
import { count, counted } from "../shared/draw/format";
import type { Places } from "../shared/draw/geometry";
import { onAxis } from "../shared/draw/lane";
import { Layer } from "../shared/draw/layer";
import { drawArrows, drawBroken, drawPoints, type Paint } from "../shared/draw/marks";
import { Plot } from "../shared/draw/plot";
import { drawSurface, surfaceCanvas } from "../shared/draw/surface";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { paddedExtent } from "../shared/draw/viewport";
import type { Column } from "../shared/payload";
import { CURVE_SHARE, SIDES } from "./curve";
import type { Store } from "./store";

const MARGIN = { ...SIDES, top: 2, bottom: 38 };
// Markers are drawn for a plot this wide, and shrink in a narrower one.
const FULL_SIZE_PX = 420;

type Context = CanvasRenderingContext2D;

interface FieldProps {
  store: Store;
  model: number;
  width: number;
  /** Positions among the plane's axes. */
  axes: [number, number];
  /** The length of a typical arrow, shared by all models so that their arrows compare. */
  typical: number;
  colouring: Paint;
}

/** The worst pairs, as far down the list as they break λ. */
function brokenPairs(store: Store, model: number) {
  const total = store.breaking(model);
  const { result, stop } = store.curve(model)!;
  const [i, j] = [result.worst.i[stop]!, result.worst.j[stop]!];
  return { total, i, j, drawn: Math.min(total ?? 0, i.length) };
}

function BrokenPairs({ store, model, places }: { store: Store; model: number; places: Places }) {
  const { i, j, drawn } = brokenPairs(store, model);
  const { alarm } = useTheme();
  const paint = useCallback(
    (context: Context) => {
      const links = range(drawn).map((k) => ({ i: i[k]!, j: j[k]! }));
      context.strokeStyle = alarm;
      drawBroken(context, places, links);
    },
    [i, j, drawn, places, alarm],
  );
  return <Layer width={places.width} height={places.height} paint={paint} />;
}

function BrokenCaption({ store, model }: { store: Store; model: number }) {
  const { total, drawn } = brokenPairs(store, model);
  const { counted: noun, joinsRows } = store.overview.value!.neighbourhood;
  return (
    <p class="xw-caption">
      {total !== undefined && (
        <>
          <span class={joinsRows ? "xw-link-key" : "xw-ring-key"} />
          {total > drawn && `worst ${count(drawn)} of `}
          {counted(total, noun)} over λ
        </>
      )}
    </p>
  );
}

export const shortTitle = (title: string) => title.replace(/^(PC \d) \(\d+% of variance\)$/, "$1");

const usePlaced = (axis: Column, side: "x" | "y") =>
  useMemo(() => ({ ...axis, ...onAxis(axis, side) }), [axis]);

export function Field({ store, model, width, axes, typical, colouring }: FieldProps) {
  const theme = useTheme();
  const { models, planes } = store.overview.value!;
  const own = models[model]!;
  const plane = planes[own.plane]!;
  const height = Math.min(width, Math.round((1 - CURVE_SHARE) * useChartHeight()));
  const [across, up] = axes;
  const [xAxis, yAxis] = [usePlaced(plane.axes[across]!, "x"), usePlaced(plane.axes[up]!, "y")];
  const { x, y, places } = useMemo(() => {
    const x = scaleLinear(paddedExtent(xAxis.values), [0, width]);
    const y = scaleLinear(paddedExtent(yAxis.values), [height, 0]);
    const place = (axis: Column, scale: Scale) => Float32Array.from(axis.values, (at) => scale(at));
    return { x, y, places: { x: place(xAxis, x), y: place(yAxis, y), width, height } };
  }, [xAxis, yAxis, width, height]);

  const surface = across === 0 && up === 1 ? own.surface : null;
  const components = own.arrows[store.series.value];
  const colour = seriesColour(theme, store.focus.value.slot);
  const paintArrows = useCallback(
    (context: Context) => {
      if (surface) drawSurface(context, surfaceCanvas(surface, theme), surface, [x, y]);
      if (!components) return;
      const pick = (all: Float32Array) => Float32Array.from(plane.arrowRows, (row) => all[row]!);
      const tails = { ...places, x: pick(places.x), y: pick(places.y) };
      const scale = (8 + height / 22) / typical;
      context.strokeStyle = context.fillStyle = colour;
      context.lineWidth = 1.1;
      context.globalAlpha = 0.9;
      const arrows = { x: components[across]!, y: components[up]!, scale };
      drawArrows(context, tails, arrows, range(plane.arrowRows.length));
    },
    [surface, components, across, up, plane, places, x, y, height, typical, colour, theme],
  );
  const paintPoints = useCallback(
    (context: Context) => {
      const shrink = Math.min(1, width / FULL_SIZE_PX);
      const styles = colouring.styles.map((style) => ({ ...style, size: style.size * shrink }));
      drawPoints(context, places, { ...colouring, styles }, null, "transparent");
    },
    [places, colouring, width],
  );

  const size = { width, height };
  return (
    <>
      <div class="xw-field">
        <Plot
          label={`${components ? "Rows and arrows" : "Rows"} for ${own.name}`}
          {...size}
          margin={MARGIN}
          x={{ title: xAxis.title, ticks: columnTicks(xAxis, x, 70, 10) }}
          y={{ title: shortTitle(yAxis.title), ticks: columnTicks(yAxis, y, 56, 5) }}
          framed
        />
        <div class="xw-layers" style={{ left: `${MARGIN.left}px`, top: `${MARGIN.top}px` }}>
          <Layer paint={paintArrows} {...size} />
          <Layer paint={paintPoints} {...size} />
          <BrokenPairs store={store} model={model} places={places} />
        </div>
      </div>
      <BrokenCaption store={store} model={model} />
    </>
  );
}
