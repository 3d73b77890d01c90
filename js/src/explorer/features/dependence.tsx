/** One feature's attributions against its values. A slider repaints only the red layer. */

import { extent, max, pairs, sort } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { CHARACTER_PX, linearTicks } from "../../shared/draw/axes";
import { type Colouring, ColourKey } from "../../shared/draw/colouring";
import { counted } from "../../shared/draw/format";
import type { Places } from "../../shared/draw/geometry";
import { useWidth } from "../../shared/draw/hooks";
import { onAxis } from "../../shared/draw/lane";
import { drawLinks, drawRings } from "../../shared/draw/marks";
import { seriesColour, type Theme, useTheme } from "../../shared/draw/theme";
import { Menu, Panel } from "../../shared/ui/controls";
import { Fetched } from "../../shared/ui/fetched";
import { LayeredPlot } from "../panels/layered-plot";
import { useLayer } from "../panels/use-layer";
import { useBroken } from "../panels/vectors/broken-pairs";
import { Hover } from "../panels/vectors/hover";
import { Stage } from "../panels/vectors/stage";
import { type Dots, drawDots } from "../panels/vectors/swarm";
import {
  type FeatureProps,
  offerOf,
  type Scatter,
  type Shades,
  useInteractions,
  useKnown,
} from "./payload";

const HEIGHT_PX = 250;
// Slanted names of categories need this much each.
const LABEL_PX = 13;
const MOST_LINKS = 20;

type Linked = Omit<FeatureProps, "about">;

function colouringOf(theme: Theme, slot: number | null, rows: number, shades?: Shades): Colouring {
  const style = (colour: string) => ({ colour, shape: 0, size: 1 });
  if (!shades)
    return { groups: new Uint8Array(rows), styles: [style(seriesColour(theme, slot))], labels: [] };
  const { codes, labels, coloured, ordered } = shades;
  const colour = (k: number) =>
    ordered ? theme.sequential(k / Math.max(1, coloured - 1)) : theme.classes[k]!;
  const styles = labels.map((_, k) => style(k < coloured ? colour(k) : theme.muted));
  return { groups: codes, styles, labels };
}

function padded(values: Iterable<number>): [number, number] {
  const [low = 0, high = 0] = extent(values);
  const pad = 0.04 * (high - low) || 0.5;
  return [low - pad, high + pad];
}

/** Of the worst pairs that break λ, those that part furthest in this feature. */
function Cliffs({ store, series, places }: Linked & { places: Places }) {
  const { links } = useBroken(store, series);
  const { alarm } = useTheme();
  return useLayer(places, [links, places, alarm], (context) => {
    const drop = ({ i, j }: { i: number; j: number }) => -Math.abs(places.y[i]! - places.y[j]!);
    const shown = sort(links, drop).slice(0, MOST_LINKS);
    context.strokeStyle = alarm;
    context.globalAlpha = 0.45;
    drawLinks(context, places, shown);
    context.globalAlpha = 0.9;
    drawRings(context, places, new Set(shown.flatMap(({ i, j }) => [i, j])), 3.5);
  });
}

function CliffKey({ store, series }: Linked) {
  const { links } = useBroken(store, series);
  const shown = Math.min(MOST_LINKS, links.length);
  const rule = store.overview.value!.joinsRows
    ? ": of the worst, those that part most here"
    : ": the worst";
  return (
    <p class="xw-small">
      <span class="xw-ring-key" />
      {shown
        ? `${counted(shown, store.words.value.counted)} over λ${shown < links.length ? rule : ""}`
        : "Nothing is over λ"}
    </p>
  );
}

function Chart(props: Linked & { drawn: Scatter; shades?: Shades; axis: string; width: number }) {
  const { store, series, drawn, shades, axis } = props;
  const theme = useTheme();
  const right = drawn.dates ? 28 : 12;
  const { x, y, left, lane, places } = useMemo(() => {
    const { values, lane } = onAxis(drawn, "x");
    const y = scaleLinear(padded(drawn.attributions), [HEIGHT_PX, 0]);
    const left = Math.round(
      30 + CHARACTER_PX * (max(linearTicks(y, 45), (one) => one.label.length) ?? 0),
    );
    const width = Math.max(1, props.width - left - right);
    const x = scaleLinear(drawn.levels ? [-0.6, drawn.levels.length - 0.4] : padded(values), [
      0,
      width,
    ]);
    const at = { x: Float32Array.from(values, x), y: Float32Array.from(drawn.attributions, y) };
    const places = {
      ...at,
      width,
      height: HEIGHT_PX,
      perLane: values.length,
      drawn: store.overview.peek()!.drawn,
    };
    return { x, y, left, lane, places };
  }, [drawn, props.width]);
  const colouring = useMemo(
    () => colouringOf(theme, series.slot, drawn.values.length, shades),
    [theme, series.slot, drawn, shades],
  );
  const selection = store.selection.value;
  const selected = selection.length > 2 ? store.selected.value : null;
  const dots = useLayer(places, [places, colouring, selected], (context) =>
    drawDots(context, places as Dots, colouring, selected && Uint32Array.from(selected), false),
  );
  const lines = useLayer(places, [places, theme, selection], (context) => {
    const trend = Array.from(drawn.trend[0]!, (at, k) => [at, drawn.trend[1]![k]!] as const);
    const strokes = drawn.levels
      ? trend.map(([at, mean]) => [at - 0.4, mean, at + 0.4, mean])
      : pairs(trend, (from, to) => [...from, ...to]);
    const path = new Path2D(
      strokes.map(([a, b, c, d]) => `M${x(a!)},${y(b!)}L${x(c!)},${y(d!)}`).join(""),
    );
    for (const [strokeStyle, lineWidth] of [
      [theme.paper, 3.6],
      [theme.ink, 1.6],
    ])
      Object.assign(context, { strokeStyle, lineWidth, lineCap: "round" }).stroke(path);
    if (!selected) drawRings(context, places, selection, 6);
  });
  const stride = Math.ceil((LABEL_PX * (drawn.levels?.length ?? 0)) / places.width);
  const levels = drawn.levels?.map((level, k) => (k % stride ? "" : level));
  const layers = (
    <>
      {dots}
      {lines}
      <Cliffs {...{ store, series, places }} />
      <Hover store={store} places={places} thumbnails={null} />
      <Stage store={store} places={places} label={`Dependence on ${drawn.title}`} />
    </>
  );
  return (
    <>
      <div class="xw-field">
        <LayeredPlot
          margin={{ top: 4, left, right }}
          x={{ title: drawn.title, scale: x, gap: 70, levels: levels ?? drawn.dates, lane }}
          y={{ title: axis, scale: y, gap: 45 }}
          layers={layers}
          grid
        />
      </div>
      {shades && (
        <div class="xw-field-key">
          <span>
            Interacts most with <b>{shades.title}</b>
          </span>
          <ColourKey colouring={colouring} />
        </div>
      )}
      <p class="xw-caption">{drawn.summary}</p>
      <CliffKey store={store} series={series} />
    </>
  );
}

export function DependencePlot({ store, about, series }: FeatureProps) {
  const [ref, width] = useWidth();
  const { name } = series;
  const { features } = store.overview.value!;
  const ranked = useKnown(store, "importance", { name }).answer;
  const feature = store.view.get("split") ?? ranked?.features[0];
  const details = feature === undefined ? null : { name, feature };
  const { answer: drawn, error } = useKnown(store, "dependence", details);
  const partner = useInteractions(store, series).answer?.partners[feature ?? -1] ?? null;
  const shades = useKnown(
    store,
    "shades",
    details && partner !== null ? { ...details, partner } : null,
  ).answer;
  const options = useMemo(
    () => features.map(({ title }, value) => ({ value, label: title })),
    [features],
  );
  const choose = (split?: number) => store.view.set({ split });
  return (
    <Panel
      {...about}
      help={about.help + (offerOf(store).hasModel ? "" : " Colours need the model.")}
      tools={<Menu label="Feature" options={options} value={feature} onChange={choose} />}
    >
      <div ref={ref}>
        <Fetched waiting="Fetching this feature from Python…" error={error}>
          {drawn && ranked && width > 0 ? (
            <Chart {...{ store, series, drawn, shades, width }} axis={ranked.axis} />
          ) : undefined}
        </Fetched>
      </div>
    </Panel>
  );
}
