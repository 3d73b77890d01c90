import { scaleLog } from "d3-scale";
import { useMemo, useState } from "preact/hooks";
import { BottomAxis, logTicks, type Scale } from "../../shared/draw/axes";
import { rowsWhere } from "../../shared/draw/geometry";
import { barsPath, rebin, tally } from "../../shared/draw/histogram";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Panel } from "../../shared/ui/controls";
import { SeriesName } from "../../shared/ui/series-name";
import type { RowMeasure } from "../state/payload";
import type { Reading, Store } from "../state/store";
import type { PanelProps } from "./about";

const MEASURES = {
  lle: { title: "LLE", axis: "LLE: largest ratio", mean: "mean_lle" },
  as: { title: "AS", axis: "AS: mean ratio", mean: "mean_as" },
} as const;
// Under the bars there is room for the mark of the mean.
const FOOT_PX = 7;
const BAR_PX = 5;

/** A few explainers share about the height of the list of worst pairs. */
const rowHeight = (store: Store) =>
  Math.max(40, Math.min(80, Math.round(228 / store.series.value.length)));

interface RidgeProps {
  store: Store;
  reading: Reading;
  measure: RowMeasure;
  x: Scale;
  width: number;
}

/** The rows with the highest tenth of the levels, ties included. */
export function topTenth(levels: Uint8Array): number[] {
  const sorted = levels.filter((level) => level > 0).sort();
  const threshold = sorted[Math.floor(0.9 * sorted.length)] ?? 1;
  return rowsWhere(levels.length, (row) => levels[row]! >= threshold);
}

function Ridge({ store, reading, measure, x, width }: RidgeProps) {
  const { series, slice } = reading;
  const levels = slice.levels[measure];
  const selected = store.selected.value;
  const height = rowHeight(store);
  const base = height - FOOT_PX;
  const [brush, setBrush] = useState<{ span: Point; rows?: number[] }>();
  // Levels and the axis are both logarithmic, so one is a linear function of the other.
  const [lowest, highest] = slice.levelRange.map((value) => x(value)) as Point;
  const exactly = (level: number) => lowest + ((highest - lowest) * (level - 1)) / 254;
  // The first level holds the zeros, which lie to the left of any axis.
  const place = (level: number) => (level > 1 ? exactly(level) : 0);
  const confine = (across: number) => Math.max(0, Math.min(width, across));

  const bins = Math.floor(width / BAR_PX);
  const binned = (mask?: Uint8Array) => {
    const counts = tally(levels, mask);
    const totals = rebin(counts.subarray(2), (k) => (exactly(k + 1.5) / width) * bins, bins);
    totals[0]! += counts[1]!;
    return totals;
  };
  const all = binned();
  // The first bar holds all that lies below the axis, and must not flatten the others.
  const tallest = Math.max(...all.subarray(1), all[0]! / 5);
  const path = (totals: Float64Array) =>
    barsPath(
      Array.from(totals, (total, bin) => ({
        from: (bin * width) / bins,
        to: ((bin + 1) * width) / bins - 0.6,
        height: (base - 5) * Math.min(1, total / tallest),
      })),
      base,
    );

  const select = (rows: number[]) => {
    store.focus(series.name);
    store.select(rows);
  };
  const spanOf = (path: Point[]) =>
    [path[0]![0], path.at(-1)![0]].map(confine).sort((a, b) => a - b) as Point;
  const gestures = useGestures({
    click: () => select([]),
    drag: (path) => setBrush({ span: spanOf(path) }),
    drop(path) {
      if (!path) return setBrush(undefined);
      const span = spanOf(path);
      const rows = rowsWhere(levels.length, (row) => {
        const across = confine(place(levels[row]!));
        return levels[row]! > 0 && across >= span[0] && across <= span[1];
      });
      select(rows);
      setBrush({ span, rows });
    },
  });
  const brushHolds = brush && (!brush.rows || brush.rows === store.selection.value);
  const mean = slice.scores[MEASURES[measure].mean]!;
  const colour = seriesColour(useTheme(), series.slot);
  return (
    <button
      type="button"
      class="xw-ridge"
      aria-label={`${MEASURES[measure].title} of ${series.title}: select the highest tenth of rows`}
      // Only the keyboard clicks with a count of zero; the pointer brushes.
      onClick={({ detail }) => detail === 0 && select(topTenth(levels))}
      {...gestures}
    >
      <svg width={width} height={height} aria-hidden="true">
        <line class="xw-frame" x2={width} y1={base} y2={base} />
        <path
          d={path(all)}
          fill={colour}
          fill-opacity={selected ? 0.22 : series.slot === null ? 0.5 : 0.85}
        />
        {selected && <path d={path(binned(selected))} fill={colour} />}
        {mean > 0 && <path class="xw-mean" d={`M${confine(x(mean))},${base + 1}l3.5,5h-7Z`} />}
        {brushHolds && (
          <rect
            class="xw-brush"
            x={brush.span[0]}
            y="3"
            width={brush.span[1] - brush.span[0]}
            height={base - 3}
          />
        )}
        <HoverTicks
          base={base}
          store={store}
          levels={levels}
          place={(level) => confine(place(level))}
        />
      </svg>
    </button>
  );
}

function HoverTicks(props: {
  base: number;
  store: Store;
  levels: Uint8Array;
  place(level: number): number;
}) {
  const levels = props.store.hovered.value.map((row) => props.levels[row]!).filter(Boolean);
  const path = levels.map((level) => `M${props.place(level)},5V${props.base}`).join("");
  return <path class="xw-hover-tick" d={path} />;
}

function LamRule({ store, x, width }: { store: Store; x: Scale; width: number }) {
  const across = x(store.lam.value);
  if (!(across >= 0 && across <= width)) return null;
  return (
    <span class="xw-lam-rule" style={{ transform: `translateX(${across}px)` }}>
      λ
    </span>
  );
}

function Ridges({ store, measure }: { store: Store; measure: RowMeasure }) {
  const [ref, width] = useWidth();
  const lams = store.lamStops.value;
  // The axis of the curves, whatever the radius, so that dragging r moves bars and not ticks.
  const x = useMemo(() => scaleLog([lams[0]!, lams.at(-1)!], [0, width]), [lams, width]);
  const axis = useMemo(
    () => (
      <svg width={width} height="38" aria-hidden="true">
        <BottomAxis
          // A label that stuck out on the left would run into the plot beside it.
          ticks={logTicks(x, 38).filter(({ at, label }) => at >= 3 * label.length)}
          title={MEASURES[measure].axis}
          width={width}
          height={0}
        />
      </svg>
    ),
    [x, width, measure],
  );
  return (
    <div ref={ref} class="xw-ridges">
      {width > 0 && (
        <>
          {store.readings.value.map((reading) => (
            <Ridge
              key={reading.series.name}
              store={store}
              reading={reading}
              measure={measure}
              x={x}
              width={width}
            />
          ))}
          {axis}
          <LamRule store={store} x={x} width={width} />
        </>
      )}
    </div>
  );
}

export function Distributions({ store, about }: PanelProps) {
  return (
    <Panel {...about} pending={store.pending.value}>
      <div class="xw-ridge-grid" style={{ "--xw-row-height": `${rowHeight(store)}px` }}>
        <div class="xw-ridge-names">
          {store.series.value.map((series) => (
            <SeriesName key={series.name} series={series} />
          ))}
        </div>
        <Ridges store={store} measure="lle" />
        <Ridges store={store} measure="as" />
      </div>
    </Panel>
  );
}
