/** One explainer's scatter plot: a stack of canvases inside SVG axes. */

import { scaleLinear } from "d3-scale";
import { useCallback, useMemo } from "preact/hooks";
import { BottomAxis, columnTicks, LeftAxis } from "../../../shared/draw/axes";
import { byOutcome, ColourKey } from "../../../shared/draw/colouring";
import { count } from "../../../shared/draw/format";
import { type Cloud, isVisible, rowsWhere, spaceOut } from "../../../shared/draw/geometry";
import { Layer } from "../../../shared/draw/layer";
import { drawArrows, drawLinks, drawPoints, drawRings } from "../../../shared/draw/marks";
import { drawSurface, surfaceCanvas } from "../../../shared/draw/surface";
import { seriesColour, useTheme } from "../../../shared/draw/theme";
import { windowOn } from "../../../shared/draw/viewport";
import type { Column } from "../../../shared/payload";
import type { Series } from "../../state/payload";
import type { Store } from "../../state/store";
import { drawThumbnails, THUMBNAIL_PX, type Thumbnails } from "./backdrop";
import { BrokenCaption, BrokenPairs } from "./broken-pairs";
import { byLle } from "./colouring";
import { Hover } from "./hover";
import { type Axis, arrowsOn } from "./plane";
import { type Navigation, Stage } from "./stage";

const MARGIN = { top: 2, right: 2, bottom: 38 };
const HEIGHT = 322;
// Beyond this many arrows the plot turns into fur.
const MOST_ARROWS = 400;
const ARROW_GAP_PX = 13;

export interface FieldProps {
  store: Store;
  series: Series;
  axes: [Axis, Axis];
  /** What colours the rows; null for LLE. */
  outcome: Column | null;
  thumbnails: Thumbnails | null;
  showThumbnails: boolean;
  navigation: Navigation;
  width: number;
}

/** Room on the left for the title and for tick labels, which are longer for large values. */
function leftMargin({ levels, extent }: Axis): number {
  const size = Math.max(...extent.map(Math.abs));
  return levels ? 96 : size < 0.1 || size >= 1000 ? 72 : 52;
}

function useCloud([xAxis, yAxis]: [Axis, Axis], { viewport }: Navigation, width: number) {
  return useMemo(() => {
    const [bottom, top] = yAxis.extent;
    const x = scaleLinear(windowOn(xAxis.extent, viewport.left, viewport.size), [0, width]);
    const y = scaleLinear(windowOn([top, bottom], viewport.top, viewport.size), [0, HEIGHT]);
    const cloud: Cloud = {
      x: Float32Array.from(xAxis.values, (value) => x(value)),
      y: Float32Array.from(yAxis.values, (value) => y(value)),
      width,
      height: HEIGHT,
    };
    const visible = rowsWhere(cloud.x.length, (row) => isVisible(cloud, row));
    return { x, y, cloud, visible };
  }, [xAxis, yAxis, viewport, width]);
}

export function Field(props: FieldProps) {
  const { store, series, axes, outcome, thumbnails, showThumbnails, navigation } = props;
  const [xAxis, yAxis] = axes;
  const theme = useTheme();
  const left = leftMargin(yAxis);
  const width = props.width - left - MARGIN.right;
  const { x, y, cloud, visible } = useCloud(axes, navigation, width);
  const selected = store.selected.value;
  const selection = store.selection.value;

  const lleSlice = outcome ? null : store.readingOf(series).slice;
  const colouring = useMemo(
    () => (lleSlice ? byLle(theme, lleSlice) : byOutcome(theme, outcome!)),
    [theme, outcome, lleSlice],
  );

  const surface = xAxis.feature === 0 && yAxis.feature === 1 ? store.overview.value!.surface : null;
  const paintSurface = useMemo(() => {
    const canvas = surface && surfaceCanvas(surface, theme);
    return (context: CanvasRenderingContext2D) =>
      canvas && drawSurface(context, canvas, surface, [x, y]);
  }, [surface, theme, x, y]);

  const arrows = useMemo(() => arrowsOn(xAxis, yAxis, series.name), [xAxis, yAxis, series]);
  const marked = useMemo(() => {
    const chosen = (row: number) => selected?.[row] === 1;
    const ordered = [...visible.filter(chosen), ...visible.filter((row) => !chosen(row))];
    if (showThumbnails)
      return spaceOut(
        cloud,
        ordered.filter((row) => thumbnails!.has(row)),
        THUMBNAIL_PX + 3,
      );
    return visible.length > MOST_ARROWS ? spaceOut(cloud, ordered, ARROW_GAP_PX) : ordered;
  }, [cloud, visible, selected, showThumbnails, thumbnails]);

  const paintPoints = useCallback(
    (context: CanvasRenderingContext2D) =>
      drawPoints(context, cloud, colouring, selected, theme.paper),
    [cloud, colouring, selected, theme],
  );
  const frames = showThumbnails ? colouring : null;
  const paintMarks = useCallback(
    (context: CanvasRenderingContext2D) => {
      if (frames) return drawThumbnails(context, cloud, thumbnails!, marked, frames, selected);
      if (!arrows) return;
      context.strokeStyle = context.fillStyle = seriesColour(theme, series.slot);
      context.lineWidth = 1.25;
      context.globalAlpha = selected ? 0.18 : 0.9;
      drawArrows(context, cloud, arrows, marked);
      context.globalAlpha = 1;
      drawArrows(
        context,
        cloud,
        arrows,
        marked.filter((row) => selected?.[row]),
      );
    },
    [cloud, arrows, marked, selected, frames, thumbnails, series, theme],
  );
  const paintPicked = useCallback(
    (context: CanvasRenderingContext2D) => {
      context.strokeStyle = theme.ink;
      context.lineWidth = 1.6;
      drawRings(context, cloud, selection, showThumbnails ? 0.75 * THUMBNAIL_PX : 7);
      if (selection.length === 2)
        drawLinks(context, cloud, [{ i: selection[0]!, j: selection[1]! }]);
    },
    [cloud, selection, showThumbnails, theme],
  );

  const frame = useMemo(
    () => (
      <svg width={props.width} height={HEIGHT + MARGIN.top + MARGIN.bottom} aria-hidden="true">
        <g transform={`translate(${left},${MARGIN.top})`}>
          <rect class="xw-frame" width={width} height={HEIGHT} />
          <LeftAxis
            ticks={columnTicks(yAxis.levels, y, 56, 11)}
            title={yAxis.title}
            width={width}
            height={HEIGHT}
            margin={left}
          />
          <BottomAxis
            ticks={columnTicks(xAxis.levels, x, 80, 11)}
            title={xAxis.title}
            width={width}
            height={HEIGHT}
          />
        </g>
      </svg>
    ),
    [props.width, left, width, xAxis, yAxis, x, y],
  );
  const thinned = (showThumbnails || arrows) && marked.length < visible.length;
  // Points go on top of their arrows, but under pictures, and under everything when they are dense.
  const points = <Layer key="points" width={width} height={HEIGHT} paint={paintPoints} />;
  const strokes = [
    <Layer key="marks" width={width} height={HEIGHT} paint={paintMarks} />,
    <BrokenPairs key="pairs" store={store} series={series} cloud={cloud} />,
  ];
  return (
    <>
      <div class="xw-field">
        {frame}
        <div
          class="xw-layers"
          style={{
            left: `${left}px`,
            top: `${MARGIN.top}px`,
            width: `${width}px`,
            height: `${HEIGHT}px`,
          }}
        >
          {surface && <Layer width={width} height={HEIGHT} paint={paintSurface} />}
          {showThumbnails || visible.length > MOST_ARROWS
            ? [points, ...strokes]
            : [...strokes, points]}
          {selected && selection.length <= 2 && (
            <Layer width={width} height={HEIGHT} paint={paintPicked} />
          )}
          <Hover store={store} cloud={cloud} thumbnails={thumbnails} />
          <Stage
            store={store}
            cloud={cloud}
            navigation={navigation}
            label={`Rows and arrows for ${series.title}`}
          />
        </div>
      </div>
      <div class="xw-field-key">
        <ColourKey colouring={colouring} />
        <BrokenCaption store={store} series={series} />
        {thinned && (
          <span>
            {showThumbnails ? "Pictures" : "Arrows"} on {count(marked.length)} of{" "}
            {count(visible.length)} rows
          </span>
        )}
      </div>
    </>
  );
}
