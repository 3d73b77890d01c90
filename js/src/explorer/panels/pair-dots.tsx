/** The definition, drawn: a dot for each pair, and astuteness as the share under a line. */

import { quantile } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useCallback, useMemo } from "preact/hooks";
import { BottomAxis, LeftAxis, linearTicks } from "../../shared/draw/axes";
import { brief, count, PENDING, share } from "../../shared/draw/format";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { Layer } from "../../shared/draw/layer";
import { channels, seriesColour, useTheme } from "../../shared/draw/theme";
import { nearestIndex } from "../../shared/stops";
import { Panel } from "../../shared/ui/controls";
import { Fetched } from "../../shared/ui/fetched";
import type { Dots } from "../state/payload";
import type { Store } from "../state/store";
import { useAnswer } from "../state/use-answer";

const MARGIN = { top: 24, right: 14, bottom: 38, left: 56 };
const HEIGHT = 340;
const GRAB_PX = 10;
// A tie is inside, as in the counts, and the dots have only single precision.
const TIE = 1 + 1e-6;

/** Write each dot into the pixels, in the colour and opacity that `kind` picks. */
function stamp(
  context: CanvasRenderingContext2D,
  [across, down]: [Float32Array, Float32Array],
  styles: [colour: string, opacity: number][],
  kind: (dot: number) => number,
) {
  const { width, height } = context.canvas;
  const density = context.getTransform().a;
  const size =
    across.length > 40_000 ? 1.2 : across.length > 3000 ? 2 : across.length > 200 ? 3 : 6;
  const side = Math.max(1, Math.round(size * density));
  const image = context.createImageData(width, height);
  const pixels = new Int32Array(image.data.buffer);
  const colours = styles.map(([colour, opacity]) => {
    const [red, green, blue] = channels(colour);
    return red | (green << 8) | (blue << 16) | ((255 * opacity) << 24);
  });
  for (let dot = 0; dot < across.length; dot++) {
    const left = Math.max(0, Math.min(width - side, Math.round(across[dot]! * density - side / 2)));
    const top = Math.max(0, Math.min(height - side, Math.round(down[dot]! * density - side / 2)));
    const colour = colours[kind(dot)]!;
    for (let y = top; y < top + side; y++) {
      for (let x = left; x < left + side; x++) pixels[y * width + x] = colour;
    }
  }
  context.putImageData(image, 0, 0);
}

interface PlotProps {
  store: Store;
  distances: Float32Array;
  changes: Float32Array;
  slot: number | null;
  width: number;
}

function Plot({ store, distances, changes, slot, width }: PlotProps) {
  const theme = useTheme();
  const [r, lam] = [store.r.value, store.lam.value];
  const sampledRadius = store.sampled.value ? r : 0;
  const { x, y, places } = useMemo(() => {
    const reach = (values: Float32Array) => quantile(values, 1) || 1;
    const x = scaleLinear([0, 1.04 * Math.max(reach(distances), sampledRadius)], [0, width]);
    const y = scaleLinear([0, 1.04 * reach(changes)], [HEIGHT, 0]);
    const places: [Float32Array, Float32Array] = [
      distances.map((d) => x(d)),
      changes.map((c) => y(c)),
    ];
    return { x, y, places };
  }, [distances, changes, width, sampledRadius]);
  const colour = seriesColour(theme, slot);
  const paint = useCallback(
    (context: CanvasRenderingContext2D) =>
      stamp(
        context,
        places,
        [
          [theme.muted, 0.4],
          [colour, 0.8],
          [theme.alarm, 0.9],
        ],
        (dot) =>
          distances[dot]! > r * TIE ? 0 : changes[dot]! <= lam * TIE * distances[dot]! ? 1 : 2,
      ),
    [places, distances, changes, r, lam, colour, theme],
  );

  const [radii, lams] = [store.stops.value!.radii, store.lamStops.value];
  const rAt = Math.min(width, x(r));
  const tilt = ([across, down]: Point) =>
    store.setLam(lams[nearestIndex(lams, y.invert(down) / x.invert(Math.max(1, across)))]!);
  const grabbed = useMemo(() => ({ at: null as Point | null, radius: false }), []);
  const gestures = useGestures({
    click: tilt,
    drag(path) {
      // Decided once, where the drag began: the line then moves away from there.
      if (grabbed.at !== path[0]) {
        grabbed.at = path[0]!;
        grabbed.radius = !sampledRadius && Math.abs(path[0]![0] - rAt) < GRAB_PX;
      }
      if (grabbed.radius) store.setR(radii[nearestIndex(radii, x.invert(path.at(-1)![0]))]!);
      else tilt(path.at(-1)!);
    },
  });
  const end = Math.min(x.domain()[1]!, y.domain()[1]! / lam);
  const [endX, endY] = [x(end), y(lam * end)];
  const corner = Math.min(end, r);
  return (
    <div class="xw-field">
      <div class="xw-layers" style={{ left: `${MARGIN.left}px`, top: `${MARGIN.top}px` }}>
        <Layer width={width} height={HEIGHT} paint={paint} />
      </div>
      <svg
        class="xw-dots-frame"
        width={width + MARGIN.left + MARGIN.right}
        height={HEIGHT + MARGIN.top + MARGIN.bottom}
        role="img"
        aria-label="Change against distance for each pair, with r as an upright line and λ as a slope"
      >
        <g transform={`translate(${MARGIN.left},${MARGIN.top})`}>
          <path
            d={`M0,${HEIGHT}L${x(corner)},${y(lam * corner)}H${rAt}V${HEIGHT}Z`}
            fill={colour}
            fill-opacity="0.09"
          />
          <LeftAxis
            ticks={linearTicks(y, 60)}
            title={`Change in the ${slot === null ? "output" : "explanation"}`}
            width={width}
            height={HEIGHT}
            margin={MARGIN.left}
          />
          <BottomAxis
            ticks={linearTicks(x, 80)}
            title="Distance between the two rows"
            width={width}
            height={HEIGHT}
          />
          <path class="xw-dots-line" d={`M0,${HEIGHT}L${endX},${endY}`} />
          <path class="xw-dots-line" d={`M${rAt},-6V${HEIGHT}`} stroke-dasharray="5 3" />
          <text
            class="xw-rule-label"
            x={Math.max(24, Math.min(width - 24, rAt))}
            y="-11"
            text-anchor="middle"
          >
            r = {brief(r, 4)}
          </text>
          <text
            class="xw-rule-label"
            x={endX + (endX > width - 110 ? -4 : 8)}
            y={Math.max(14, endY - 8)}
            text-anchor={endX > width - 110 ? "end" : "start"}
          >
            slope λ = {brief(lam, 4)}
          </text>
          <rect class="xw-dots-handle" width={width} height={HEIGHT} {...gestures} />
        </g>
      </svg>
    </div>
  );
}

function Tally({ store }: { store: Store }) {
  const reading = store.active.value;
  const breaking = store.breaking(reading);
  const { pairs } = reading.slice;
  if (breaking === undefined) return <p class="xw-tally">{PENDING}</p>;
  return (
    <p class="xw-tally">
      Left of r, <b>{count(pairs - breaking)}</b> under the line and{" "}
      <b class="xw-alarm">{count(breaking)}</b> over it: astuteness = {count(pairs - breaking)} ÷{" "}
      {count(pairs)} = <b>{share(store.astuteness(reading)!)}</b>
    </p>
  );
}

export function PairDots({ store }: { store: Store }) {
  const [ref, width] = useWidth();
  const { series, slice } = store.active.value;
  const sampled = store.sampled.value;
  const ahead = store.part<Dots>("dots").value;
  const question = ahead ? null : { name: series.name, r: sampled && slice.radius };
  const { answer, error } = useAnswer(store, "dots", question);
  const dots = ahead ?? answer;
  const { rows } = store.overview.value!;
  return (
    <Panel
      name="dots"
      title="Every pair as a dot"
      help={`Each dot is ${sampled ? "a row and its worst sampled point" : "a pair of rows"}, under ${series.title}. Those left of r are near, and those under the line keep to λ. Drag either line.`}
      wide
    >
      <div ref={ref}>
        <Fetched waiting="Fetching the pairs from Python…" error={error}>
          {dots && width > 0 ? (
            <Plot
              store={store}
              distances={dots.distances}
              changes={dots.changes[dots.names.indexOf(series.name)]!}
              slot={series.slot}
              width={width - MARGIN.left - MARGIN.right}
            />
          ) : undefined}
        </Fetched>
      </div>
      <Tally store={store} />
      {dots && dots.rows < rows && (
        <p class="xw-caption">
          The dots are the pairs among {count(dots.rows)} of the {count(rows)} rows, chosen at
          random. The counts are over all pairs.
        </p>
      )}
    </Panel>
  );
}
