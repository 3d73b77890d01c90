/** One explainer's scatter plot: a stack of canvases inside SVG axes. */

import { max } from "d3-array";
import { type ScaleLinear, scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { CHARACTER_PX, LINE_PX } from "../../../shared/draw/axes";
import { ColourKey } from "../../../shared/draw/colouring";
import { useChartHeight } from "../../../shared/draw/fit";
import { count } from "../../../shared/draw/format";
import { type Places, spaceOut, visibleRows } from "../../../shared/draw/geometry";
import type { Point } from "../../../shared/draw/hooks";
import { drawArrows, drawLinks, drawPoints, drawRings, FADED } from "../../../shared/draw/marks";
import { drawSurface, surfaceCanvas } from "../../../shared/draw/surface";
import { seriesColour, useTheme } from "../../../shared/draw/theme";
import { windowOn } from "../../../shared/draw/viewport";
import { CATEGORY_LETTERS, LayeredPlot } from "../layered-plot";
import { useLayer } from "../use-layer";
import { drawThumbnails, THUMBNAIL_PX, type Thumbnails } from "./backdrop";
import { BrokenCaption, BrokenPairs } from "./broken-pairs";
import { type Coloured, useColouring } from "./colouring";
import { Hover } from "./hover";
import { type Axis, arrowsOn } from "./plane";
import { type Navigation, Stage } from "./stage";

const MARGIN = { top: 2, right: 2 };
// Beyond this many arrows the plot turns into fur.
const MOST_ARROWS = 400;
const ARROW_GAP_PX = 13;

// The plot grows to label this many categories, one above the other.
const MOST_LABELS = 40;

interface FieldProps extends Coloured {
  width: number;
  axes: [Axis, Axis];
  thumbnails: Thumbnails | null;
  showThumbnails: boolean;
  navigation: Navigation;
}

/** Room on the left for the title and for tick labels, which are longer for large values. */
function leftMargin({ levels, lane, extent }: Axis): number {
  const size = Math.max(...extent.map(Math.abs));
  const letters = Math.min(CATEGORY_LETTERS, max(levels ?? [], ({ length }) => length) ?? 0);
  if (levels) return Math.max(52, Math.round(26 + CHARACTER_PX * letters));
  return lane || size < 0.1 || size >= 1000 ? 72 : 52;
}

/** A plain loop: calling the scale for each of a million rows takes many frames. */
function scaled(values: ArrayLike<number>, scale: ScaleLinear<number, number>) {
  const [[from, to], [, length]] = [scale.domain(), scale.range()] as [Point, Point];
  const found = new Float32Array(values.length);
  for (let k = 0; k < found.length; k++) found[k] = ((values[k]! - from) / (to - from)) * length;
  return found;
}

function usePlaces({ store, axes: [xAxis, yAxis], navigation }: FieldProps, width: number) {
  const { viewport } = navigation;
  const { drawn } = store.overview.value!;
  const offered = useChartHeight() - MARGIN.top;
  const labels = yAxis.levels ? Math.min(1.2 * MOST_LABELS, yAxis.extent[1] - yAxis.extent[0]) : 0;
  const height = Math.max(offered, Math.ceil((LINE_PX + 0.5) * labels));
  return useMemo(() => {
    const [bottom, top] = yAxis.extent;
    const x = scaleLinear(windowOn(xAxis.extent, viewport.left, viewport.size), [0, width]);
    const y = scaleLinear(windowOn([top, bottom], viewport.top, viewport.size), [0, height]);
    const places: Places = {
      x: scaled(xAxis.values, x),
      y: scaled(yAxis.values, y),
      width,
      height,
      drawn,
    };
    return { x, y, places, visible: visibleRows(places) };
  }, [xAxis, yAxis, viewport, width, height, drawn]);
}

export function Field(props: FieldProps) {
  const { store, series, axes, thumbnails, showThumbnails, navigation } = props;
  const [xAxis, yAxis] = axes;
  const theme = useTheme();
  const left = leftMargin(yAxis);
  const width = props.width - left - MARGIN.right;
  const { x, y, places, visible } = usePlaces(props, width);
  const selected = store.selected.value;
  const selection = store.selection.value;

  const colouring = useColouring(props)!;

  const surface = xAxis.feature === 0 && yAxis.feature === 1 ? store.overview.value!.surface : null;
  const backdrop = useLayer(places, [surface, theme, x, y], (context) =>
    drawSurface(context, surfaceCanvas(surface!, theme), surface!, [x, y]),
  );

  const arrows = useMemo(() => arrowsOn(xAxis, yAxis, series.name, places), [xAxis, yAxis, series]);
  const chosen = (row: number) => selected?.[row] === 1;
  const marked = useMemo(() => {
    const ordered = [...visible.filter(chosen), ...visible.filter((row) => !chosen(row))];
    const pictured = (row: number) => thumbnails!.has(row);
    if (showThumbnails) return spaceOut(places, ordered.filter(pictured), THUMBNAIL_PX + 3);
    return visible.length > MOST_ARROWS ? spaceOut(places, ordered, ARROW_GAP_PX) : ordered;
  }, [places, visible, selected, showThumbnails, thumbnails]);

  const points = useLayer(places, [places, colouring, selected, theme], (context) =>
    drawPoints(context, places, colouring, selected, theme.paper),
  );
  const frames = showThumbnails ? colouring : null;
  const marks = useLayer(
    places,
    [places, arrows, marked, selected, frames, thumbnails, series, theme],
    (context) => {
      if (frames) return drawThumbnails(context, places, thumbnails!, marked, frames, selected);
      if (!arrows) return;
      context.strokeStyle = context.fillStyle = seriesColour(theme, series.slot);
      context.lineWidth = 1.25;
      context.globalAlpha = selected ? FADED : 0.9;
      drawArrows(context, places, arrows, marked);
      context.globalAlpha = 1;
      drawArrows(context, places, arrows, marked.filter(chosen));
    },
  );
  const picked = useLayer(places, [places, selection, showThumbnails, theme], (context) => {
    context.strokeStyle = theme.ink;
    context.lineWidth = 1.6;
    drawRings(context, places, selection, showThumbnails ? 0.75 * THUMBNAIL_PX : 7);
    if (selection.length === 2)
      drawLinks(context, places, [{ i: selection[0]!, j: selection[1]! }]);
  });

  const thinned = (showThumbnails || arrows) && marked.length < visible.length;
  // Points go on top of their arrows, but under pictures, and under everything when they are dense.
  const strokes = [marks, <BrokenPairs key="pairs" {...{ store, series, places }} />];
  const layers = (
    <>
      {surface && backdrop}
      {showThumbnails || visible.length > MOST_ARROWS ? [points, ...strokes] : [...strokes, points]}
      {selected && selection.length <= 2 && picked}
      <Hover store={store} places={places} thumbnails={thumbnails} />
      <Stage {...{ store, places, navigation }} label={`Rows and arrows for ${series.title}`} />
    </>
  );
  return (
    <>
      <div class="xw-field">
        <LayeredPlot
          margin={{ ...MARGIN, left }}
          x={{ ...xAxis, scale: x, gap: 80 }}
          y={{ ...yAxis, scale: y, gap: 44 }}
          layers={layers}
        >
          <rect class="xw-frame" width={width} height={places.height} />
        </LayeredPlot>
      </div>
      <div class="xw-field-key" data-tall={!!(xAxis.levels || yAxis.levels)}>
        <ColourKey colouring={colouring} />
        <BrokenCaption store={store} series={series} />
        {thinned && (
          <span>
            {showThumbnails ? "Pictures" : "Arrows"} on {count(marked.length)} of{" "}
            {count(visible.length)} {places.drawn ? "drawn rows" : "rows"}
          </span>
        )}
      </div>
    </>
  );
}
