/** The definition, drawn: a dot for each pair, and astuteness as the share under a line. */

import { quantile } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { useChartHeight } from "../../shared/draw/fit";
import { count, PENDING, setting, share } from "../../shared/draw/format";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { channels, seriesColour, useTheme } from "../../shared/draw/theme";
import { nearestIndex } from "../../shared/stops";
import { Panel } from "../../shared/ui/controls";
import { Fetched } from "../../shared/ui/fetched";
import type { Dots } from "../state/payload";
import type { Store } from "../state/store";
import { useAnswer } from "../state/use-answer";
import { fill, type PanelProps } from "./about";
import { LayeredPlot } from "./layered-plot";
import { useLayer } from "./use-layer";

const MARGIN = { top: 24, right: 14, left: 56 };
const GRAB_PX = 10;
// A tie is inside, as in the counts, and the dots have only single precision.
const TIE = 1 + 1e-6;

function pixelOf(colour: string, opacity: number): number {
  const [red, green, blue] = channels(colour);
  return red | (green << 8) | (blue << 16) | ((255 * opacity) << 24);
}

/** Write each dot into the pixels, in the colour that `kind` picks. */
function stamp(
  context: CanvasRenderingContext2D,
  [across, down]: [Float32Array, Float32Array],
  colours: number[],
  kind: (dot: number) => number,
) {
  const { width, height } = context.canvas;
  const density = context.getTransform().a;
  const size =
    across.length > 40_000 ? 1.2 : across.length > 3000 ? 2 : across.length > 200 ? 3 : 6;
  const side = Math.max(1, Math.round(size * density));
  const image = context.createImageData(width, height);
  const pixels = new Int32Array(image.data.buffer);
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

interface ScatterProps {
  store: Store;
  distances: Float32Array;
  changes: Float32Array;
  slot: number | null;
  width: number;
}

function Scatter({ store, distances, changes, slot, width }: ScatterProps) {
  const theme = useTheme();
  const height = useChartHeight() - MARGIN.top;
  const [r, lam] = [store.r.value, store.lam.value];
  // Dots that belong to one radius alone would all be replaced, were its line dragged.
  const ownRadius = store.nested.value ? 0 : r;
  const { x, y, places } = useMemo(() => {
    const reach = (values: Float32Array) => quantile(values, 1) || 1;
    const x = scaleLinear([0, 1.04 * Math.max(reach(distances), ownRadius)], [0, width]);
    const y = scaleLinear([0, 1.04 * reach(changes)], [height, 0]);
    const places: [Float32Array, Float32Array] = [
      distances.map((d) => x(d)),
      changes.map((c) => y(c)),
    ];
    return { x, y, places };
  }, [distances, changes, width, height, ownRadius]);
  const colour = seriesColour(theme, slot);
  const inputs = [places, r, lam, colour, theme];
  const layer = useLayer({ width, height }, inputs, (context) => {
    const styles = [pixelOf(theme.muted, 0.4), pixelOf(colour, 0.8), pixelOf(theme.alarm, 0.9)];
    const kind = (dot: number) =>
      distances[dot]! > r * TIE ? 0 : changes[dot]! <= lam * TIE * distances[dot]! ? 1 : 2;
    stamp(context, places, styles, kind);
  });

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
        grabbed.radius = !ownRadius && Math.abs(path[0]![0] - rAt) < GRAB_PX;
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
      <LayeredPlot
        class="xw-dots-frame"
        label="Change against distance for each pair, with r as an upright line and λ as a slope"
        margin={MARGIN}
        x={{ title: "Distance between the two rows", scale: x, gap: 80 }}
        y={{
          title: slot === null ? "Change in the output" : store.overview.value!.change,
          scale: y,
          gap: 50,
        }}
        layers={layer}
      >
        <path
          d={`M0,${height}L${x(corner)},${y(lam * corner)}H${rAt}V${height}Z`}
          fill={colour}
          fill-opacity="0.09"
        />
        <path class="xw-dots-line" d={`M0,${height}L${endX},${endY}`} />
        <path class="xw-dots-line" d={`M${rAt},-6V${height}`} stroke-dasharray="5 3" />
        <text
          class="xw-rule-label"
          x={Math.max(24, Math.min(width - 24, rAt))}
          y="-11"
          text-anchor="middle"
        >
          r = {setting(r)}
        </text>
        <text
          class="xw-rule-label"
          x={endX + (endX > width - 110 ? -4 : 8)}
          y={Math.max(14, endY - 8)}
          text-anchor={endX > width - 110 ? "end" : "start"}
        >
          slope λ = {setting(lam)}
        </text>
        <rect class="xw-dots-handle" width={width} height={height} {...gestures} />
      </LayeredPlot>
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
      {count(pairs)} = <b>{share(store.score(reading, "astuteness")!)}</b>
    </p>
  );
}

export function PairDots({ store, about }: PanelProps) {
  const [ref, width] = useWidth(MARGIN);
  const { series, slice } = store.active.value;
  const radius = store.nested.value ? store.stops.value!.radii.at(-1)! : slice.radius;
  const ahead = store.part<Dots>("dots").value;
  const question = ahead ? null : { name: series.name, r: radius };
  const { answer, error } = useAnswer(store, "dots", question);
  const dots = ahead ?? answer;
  const { rows } = store.overview.value!;
  const pairs = series.grid.pairs.at(-1)!;
  return (
    <Panel
      {...about}
      name="dots"
      help={fill(about.help, { dot: store.words.value.dot, explainer: series.title })}
      wide={!store.status.value!.panels.includes(about.name)}
    >
      <div ref={ref}>
        <Fetched waiting="Fetching the pairs from Python…" error={error}>
          {dots && width > 0 ? (
            <Scatter
              store={store}
              distances={dots.ownDistances?.[dots.names.indexOf(series.name)] ?? dots.distances}
              changes={dots.changes[dots.names.indexOf(series.name)]!}
              slot={series.slot}
              width={width}
            />
          ) : undefined}
        </Fetched>
      </div>
      <Tally store={store} />
      {dots?.among && dots.among < rows && (
        <p class="xw-caption">
          The dots are the pairs among {count(dots.among)} of the {count(rows)} rows, chosen at
          random. The counts are over all pairs.
        </p>
      )}
      {dots && !dots.among && store.nested.value && dots.distances.length < pairs && (
        <p class="xw-caption">
          The dots are {count(dots.distances.length)} of the {count(pairs)} pairs, chosen at random.
          The counts are over all of them.
        </p>
      )}
    </Panel>
  );
}
