/** One explainer's beeswarm. A slider repaints only the red layers, and never the dots. */

import { max } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { CHARACTER_PX, shorten } from "../../../shared/draw/axes";
import { ColourKey } from "../../../shared/draw/colouring";
import { useChartHeight } from "../../../shared/draw/fit";
import { count, featureValue } from "../../../shared/draw/format";
import { useTheme } from "../../../shared/draw/theme";
import type { Series, Swarm } from "../../state/payload";
import type { Store } from "../../state/store";
import { shownPair } from "../inspector/subject";
import { LayeredPlot } from "../layered-plot";
import { useLayer } from "../use-layer";
import { BrokenCaption, useBroken } from "./broken-pairs";
import { type Coloured, useColouring } from "./colouring";
import { RowCard, useNeighbours } from "./hover";
import { Stage } from "./stage";
import {
  byValue,
  categoryColour,
  type Dots,
  drawDots,
  drawPartings,
  drawRows,
  drawValues,
  placeDots,
} from "./swarm";

const TOP_PX = 2;
const LANE_PX = 21;
const KEY_PX = 136;
// In less room than this, the categories' keys go under the plot.
const KEYS_BESIDE_PX = 420;
// More dots than this in a lane would hide the links under them.
const DENSE_ROWS = 1500;
const MOST_LINES = 30;
// Where the other end of a pair is no row, this many of the worst rows are drawn.
const WORST_LINES = 5;

interface MarksProps {
  store: Store;
  series: Series;
  dots: Dots;
}

function Partings({ store, series, dots }: MarksProps) {
  const { links } = useBroken(store, series);
  const { alarm } = useTheme();
  return useLayer(dots, [links, dots, alarm], (context) => {
    context.strokeStyle = alarm;
    drawPartings(context, dots, links);
  });
}

/** The worst pair that breaks λ; or of a few selected rows, their worst. */
function WorstPair({ store, series, dots }: MarksProps) {
  const { links } = useBroken(store, series);
  const theme = useTheme();
  const selection = store.selection.value;
  const pair = useMemo(() => shownPair(links, selection), [links, selection]);
  const rows = store.overview.value!.joinsRows
    ? pair && [pair.i, pair.j]
    : links.slice(0, WORST_LINES).map(({ i }) => i);
  const alone = !store.overview.value!.joinsRows;
  return useLayer(dots, [rows?.join(), dots, theme], (context) => {
    for (const some of alone ? rows!.map((row) => [row]) : [rows ?? []])
      drawRows(context, dots, some, theme.alarm, theme.paper);
  });
}

/** The rows under the pointer, or else the selected. One or two have their values written out. */
function Followed({ store, series, dots }: MarksProps) {
  const theme = useTheme();
  const [hovered, selection] = [store.hovered.value, store.selection.value];
  const rows = hovered.length > 0 ? hovered : selection.length <= MOST_LINES ? selection : [];
  const { features, values, joinsRows } = store.overview.value!;
  const found = useNeighbours(store, hovered.length === 1 && joinsRows ? hovered[0] : undefined);
  const layer = useLayer(dots, [rows.join(), hovered, dots, values, theme], (context) => {
    context.fillStyle = `${theme.paper}8c`;
    if (hovered.length > 0) context.fillRect(0, 0, dots.width, dots.height);
    drawRows(context, dots, rows, theme.ink, theme.paper);
    if (!values || rows.length > 2) return;
    for (const [k, row] of rows.entries()) {
      const texts = series.swarm!.lanes.map(({ feature, levels: named }) => {
        const { levels } = features[feature]!;
        const isGroup = named.length > 0 && !levels;
        return isGroup ? "" : featureValue(values.flat[row * values.width + feature]!, levels);
      });
      drawValues(context, dots, k ? [row, rows[0]!] : rows, texts, theme);
    }
  });
  return (
    <>
      {layer}
      {hovered.length === 1 && <RowCard {...{ store, ...found }} row={hovered[0]!} />}
    </>
  );
}

function Categories({ levels }: { levels: string[] }) {
  const theme = useTheme();
  return levels.map((level, k) => (
    <span
      key={k}
      class="xw-category"
      title={level}
      style={{ "--xw-dot": categoryColour(theme, k) }}
    >
      {shorten(level, 20)}
    </span>
  ));
}

export function Beeswarm(props: Coloured & { width: number; byFeature: boolean }) {
  const { store, series, byFeature } = props;
  const theme = useTheme();
  const { features, joinsRows } = store.overview.value!;
  const height = useChartHeight() - TOP_PX;
  const room = Math.floor(height / LANE_PX);
  const swarm = useMemo<Swarm>(
    () => ({ ...series.swarm!, lanes: series.swarm!.lanes.slice(0, room) }),
    [series.swarm, room],
  );
  const lanes = swarm.lanes.map((lane) => ({ ...lane, title: features[lane.feature]!.title }));
  const keyed = lanes.filter(({ levels }) => byFeature && levels.length > 0);
  const beside = keyed.length > 0 && props.width >= KEYS_BESIDE_PX;
  const longest = max(lanes, ({ title }) => title.length)!;
  const left = Math.round(Math.min(0.32 * props.width, 18 + CHARACTER_PX * longest));
  const right = beside ? KEY_PX : 12;
  const width = props.width - left - right;
  const { dots, x, y } = useMemo(
    () => ({
      dots: placeDots(swarm, width, height),
      x: scaleLinear(swarm.extent, [0, width]),
      y: scaleLinear([0, swarm.lanes.length], [0, height]),
    }),
    [swarm, width, height],
  );

  const ofRows = useColouring(props, byFeature);
  const colouring = useMemo(
    () => (ofRows ? { ...ofRows, groups: dots.byDot(ofRows.groups) } : byValue(theme, swarm)),
    [ofRows, dots, theme],
  );
  const chosen = store.selected.value;
  // One row or two are told by their lines, and the rest stay as they were.
  const faded = store.selection.value.length > 2 ? chosen : null;
  const selected = useMemo(() => faded && dots.byDot(faded), [faded, dots]);
  const points = useLayer(dots, [dots, colouring, selected], (context) =>
    drawDots(context, dots, colouring, selected, !(byFeature || props.outcome)),
  );
  const marks = { store, series, dots };
  const partings = joinsRows && <Partings key="partings" {...marks} />;
  const layers = (
    <>
      {dots.perLane > DENSE_ROWS ? [points, partings] : [partings, points]}
      <WorstPair {...marks} />
      <Followed {...marks} />
      <Stage store={store} places={dots} lanes={dots} label={`Beeswarm for ${series.title}`} />
    </>
  );
  const lanePx = `${height / lanes.length}px`;
  return (
    <>
      <div class="xw-field">
        <ol class="xw-lanes" aria-label="Leading features" style={{ gridAutoRows: lanePx }}>
          {lanes.map(({ feature, title, levels }) => (
            <li key={feature} style={{ gridTemplateColumns: `${left}px 1fr ${right}px` }}>
              <span title={title}>{title}</span>
              {beside && (
                <small>
                  <Categories levels={levels} />
                </small>
              )}
            </li>
          ))}
        </ol>
        <LayeredPlot
          margin={{ top: TOP_PX, left, right }}
          x={{ title: swarm.title, scale: x, gap: 70 }}
          y={{ title: "", scale: y, gap: 0, levels: [] }}
          layers={layers}
        >
          <path class="xw-zero" d={`M${x(0)},0V${height}`} />
        </LayeredPlot>
      </div>
      <div class="xw-field-key">
        <ColourKey colouring={colouring} />
        <BrokenCaption store={store} series={series} most={joinsRows ? undefined : WORST_LINES} />
        {lanes.length < features.length && (
          <span>
            Top {lanes.length} of {count(features.length)} features
          </span>
        )}
        {!beside &&
          keyed.map(({ feature, title, levels }) => (
            <span key={feature} class="xw-categories">
              {title}: <Categories levels={levels} />
            </span>
          ))}
      </div>
    </>
  );
}
