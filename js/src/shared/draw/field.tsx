/** A small plot of rows and their explanation vectors, with room for the pairs that break λ. */

import { quantile, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { ComponentChildren } from "preact";
import { useCallback, useMemo } from "preact/hooks";
import type { Column, Numbers, Plane, Surface } from "../payload";
import { columnTicks, type Scale } from "./axes";
import type { Places } from "./geometry";
import { onAxis } from "./lane";
import { Layer } from "./layer";
import { drawArrows, drawBroken, drawPoints, type Paint } from "./marks";
import { Plot } from "./plot";
import { drawSurface, surfaceCanvas } from "./surface";
import { useTheme } from "./theme";
import { paddedExtent } from "./viewport";

export const SIDES = { left: 48, right: 4 };
const MARGIN = { ...SIDES, top: 2, bottom: 38 };
// Markers are drawn for a plot this wide, and shrink in a narrower one.
const FULL_SIZE_PX = 420;

type Context = CanvasRenderingContext2D;

export const shortTitle = (title: string) => title.replace(/^(PC \d) \(\d+% of variance\)$/, "$1");

/** A high quantile of the arrows' lengths, so that one outlier cannot shrink the rest. */
export function typicalLength(fields: (Float32Array[] | null | undefined)[], axes: number[]) {
  const [across = 0, up = 1] = axes;
  const lengths = fields.flatMap((own) =>
    own ? Array.from(own[across]!, (x, row) => Math.hypot(x, own[up]![row]!)) : [],
  );
  return quantile(lengths, 0.85) || quantile(lengths, 1) || 1;
}

/** Joins rows `i[k]` and `j[k]`, for the first `drawn` of them. */
export function BrokenPairs(props: { i: Numbers; j: Numbers; drawn: number; places: Places }) {
  const { i, j, drawn, places } = props;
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

interface FieldProps {
  name: string;
  plane: Plane;
  /** Positions among the plane's axes. */
  axes: [number, number];
  surface: Surface | null;
  /** By axis, then position in the plane's `arrowRows`. */
  components: Float32Array[] | null | undefined;
  /** The length of a typical arrow. Fields that share it can be compared. */
  typical: number;
  colour: string;
  colouring: Paint;
  width: number;
  height: number;
  /** A layer to go on top. */
  children(places: Places): ComponentChildren;
}

const usePlaced = (axis: Column, side: "x" | "y") =>
  useMemo(() => ({ ...axis, ...onAxis(axis, side) }), [axis]);

export function VectorField(props: FieldProps) {
  const { plane, surface, components, typical, colour, colouring, width, height } = props;
  const theme = useTheme();
  const [across, up] = props.axes;
  const [xAxis, yAxis] = [usePlaced(plane.axes[across]!, "x"), usePlaced(plane.axes[up]!, "y")];
  const { x, y, places } = useMemo(() => {
    const x = scaleLinear(paddedExtent(xAxis.values), [0, width]);
    const y = scaleLinear(paddedExtent(yAxis.values), [height, 0]);
    const place = (axis: Column, scale: Scale) => Float32Array.from(axis.values, (at) => scale(at));
    return { x, y, places: { x: place(xAxis, x), y: place(yAxis, y), width, height } };
  }, [xAxis, yAxis, width, height]);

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
    <div class="xw-field">
      <Plot
        label={`${components ? "Rows and arrows" : "Rows"} for ${props.name}`}
        {...size}
        margin={MARGIN}
        x={{ title: xAxis.title, ticks: columnTicks(xAxis, x, 70, 10) }}
        y={{ title: shortTitle(yAxis.title), ticks: columnTicks(yAxis, y, 56, 5) }}
        framed
      />
      <div class="xw-layers" style={{ left: `${MARGIN.left}px`, top: `${MARGIN.top}px` }}>
        <Layer paint={paintArrows} {...size} />
        <Layer paint={paintPoints} {...size} />
        {props.children(places)}
      </div>
    </div>
  );
}
