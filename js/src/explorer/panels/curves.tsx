import { scaleLinear, scaleLog } from "d3-scale";
import { area, line } from "d3-shape";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Scale } from "../../shared/draw/axes";
import { useChartHeight } from "../../shared/draw/fit";
import { PENDING, setting, share } from "../../shared/draw/format";
import { type Point, useGestures, useWidth } from "../../shared/draw/hooks";
import { symbolPath } from "../../shared/draw/symbols";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { nearestIndex } from "../../shared/stops";
import { Panel, Segmented } from "../../shared/ui/controls";
import { SeriesName } from "../../shared/ui/series-name";
import { type CurveSlice, countWithin } from "../state/lookup";
import type { Series } from "../state/payload";
import type { Reading, Store } from "../state/store";
import { bandsOf } from "../state/use-intervals";
import { fill, type PanelProps } from "./about";
import { LayeredPlot } from "./layered-plot";
import { ControlLine, ControlName } from "./references";

const MARGIN = { top: 24, right: 14, left: 46 };

/** A ratio has the unit of its explanation, so only those of the one in focus share its axis. */
const isShown = (store: Store, series: Series, normalised: boolean) =>
  normalised || series.unit === store.activeSeries.value.unit;

const shownControls = (store: Store, normalised: boolean) =>
  normalised || store.activeSeries.value.unit === "none" ? store.controls.value : [];

/** Astuteness against λ, or against λ as a share of the largest ratio. */
export function curvePoints(slice: CurveSlice, lams: number[], normalised: boolean): Point[] {
  if (slice.pairs === 0) return [];
  const at = (lam: number) => countWithin(slice, lam)! / slice.pairs;
  if (!normalised) {
    const points = lams.map((lam): Point => [lam, at(lam)]);
    const isFlat = (k: number) => points[k - 1] && points[k - 1]![1] === points[k + 1]?.[1];
    return points.filter((_, k) => !isFlat(k));
  }
  const largest = slice.scores.max_ratio!;
  const rising = [...slice.lams].filter((lam) => lam > 0 && lam < largest);
  return [[0, at(0)], ...rising.map((lam): Point => [lam / largest, at(lam)]), [1, 1]];
}

interface ChartProps {
  store: Store;
  width: number;
  normalised: boolean;
}

/** The 95% interval of each explainer's astuteness. At 0 and at 1 there is none. */
function Bands({ store, x, y }: { store: Store; x: Scale; y: Scale }) {
  const theme = useTheme();
  return (
    <g class="xw-bands">
      {store.explainers.value.map((series) => {
        const { name, slot } = series;
        const bands = bandsOf(store, name);
        if (!(bands && isShown(store, series, false))) return null;
        const [low, high] = bands.astuteness;
        const outline = area<number>(
          (lam) => x(lam),
          (_, k) => y(low[k]!),
          (_, k) => y(high[k]!),
        ).defined((_, k) => high[k]! > low[k]!);
        return <path key={name} d={outline(bands.lams) ?? ""} fill={seriesColour(theme, slot)} />;
      })}
    </g>
  );
}

function Lines({ store, normalised, x, y }: Omit<ChartProps, "width"> & { x: Scale; y: Scale }) {
  const theme = useTheme();
  const active = store.active.value;
  const trace = line<Point>(
    ([lam]) => x(lam),
    ([, astuteness]) => y(astuteness),
  ).digits(1);
  const activeLast = [
    ...store.readings.value.filter(
      (one) => one !== active && isShown(store, one.series, normalised),
    ),
    active,
  ];
  return (
    <>
      {!normalised && <Bands store={store} x={x} y={y} />}
      {shownControls(store, normalised).map(({ kind, slice }) => (
        <ControlLine
          key={kind}
          kind={kind}
          d={trace(curvePoints(slice, store.lamStops.value, normalised)) ?? ""}
        />
      ))}
      {activeLast.map(({ series, slice }) => {
        const path = trace(curvePoints(slice, store.lamStops.value, normalised));
        const colour = seriesColour(theme, series.slot);
        const inFocus = series === active.series;
        return (
          path && (
            <g key={series.name} class="xw-curve">
              {normalised && inFocus && (
                <path class="xw-area" d={`${path}V${y(0)}H0Z`} fill={colour} />
              )}
              <path
                d={path}
                fill="none"
                stroke={colour}
                stroke-width={inFocus ? 2.8 : series.slot === null ? 1.3 : 1.7}
                stroke-dasharray={series.slot === null ? "5 4" : undefined}
              />
            </g>
          )
        );
      })}
    </>
  );
}

function Chart({ store, width, normalised }: ChartProps) {
  const theme = useTheme();
  const lams = store.lamStops.value;
  const lam = store.lam.value;
  const height = useChartHeight() - MARGIN.top;
  const y = useMemo(() => scaleLinear([0, 1], [height, 0]), [height]);
  const x = useMemo(
    () =>
      (normalised
        ? scaleLinear([0, 1], [0, width])
        : scaleLog([lams[0]!, lams.at(-1)!], [0, width])
      ).clamp(true),
    [normalised, lams, width],
  );
  const unit = ({ slice }: Reading) => (normalised ? slice.scores.max_ratio! || 1 : 1);
  const activeUnit = unit(store.active.value);
  const moveTo = ([across]: Point) =>
    store.setLam(lams[nearestIndex(lams, x.invert(across) * activeUnit)]!);
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const lamX = x(lam / activeUnit);
  const label = `λ = ${setting(lam)}`;
  const half = 9 + 3.1 * label.length;
  const labelX = Math.max(half, Math.min(width + MARGIN.right - half, lamX));
  return (
    <LayeredPlot
      label="Astuteness against λ, one curve for each explainer"
      margin={MARGIN}
      x={
        normalised
          ? { title: "λ as a share of each curve's largest ratio", scale: x, gap: 70 }
          : { title: "λ (log scale)", scale: x, gap: 46 }
      }
      y={{ title: "Astuteness", scale: y, gap: 44 }}
      grid
    >
      <Lines store={store} normalised={normalised} x={x} y={y} />
      <g class="xw-lam-line">
        <line x1={lamX} x2={lamX} y1={-8} y2={height} />
        <rect x={labelX - half} y={-MARGIN.top} width={2 * half} height="17" rx="8.5" />
        <text x={labelX} y={12.3 - MARGIN.top} text-anchor="middle">
          {label}
        </text>
      </g>
      {store.readings.value.map((reading) => {
        const { series, slice } = reading;
        const astuteness = store.score(reading, "astuteness");
        if (astuteness === undefined || slice.pairs === 0 || !isShown(store, series, normalised))
          return null;
        const colour = seriesColour(theme, series.slot);
        return (
          <path
            key={series.name}
            transform={`translate(${x(lam / unit(reading))},${y(astuteness)})`}
            d={symbolPath(series.slot ?? 0, series.slot === null ? 36 : 84)}
            fill={series.slot === null ? theme.paper : colour}
            stroke={series.slot === null ? colour : theme.paper}
            stroke-width="1.3"
          />
        );
      })}
      {store.active.value.slice.pairs === 0 && (
        <text class="xw-void" x={width / 2} y={height / 2}>
          No near pairs at this radius
        </text>
      )}
      <rect
        class="xw-lam-handle"
        y={-MARGIN.top}
        width={width}
        height={height + MARGIN.top}
        {...gestures}
      />
    </LayeredPlot>
  );
}

function Legend({ store, normalised }: Omit<ChartProps, "width">) {
  const value = (reading: Reading) => {
    const score = store.score(reading, normalised ? "normalised_astuteness" : "astuteness");
    return score === undefined ? PENDING : share(score);
  };
  const shown = store.readings.value.filter(({ series }) => isShown(store, series, normalised));
  const apart = store.readings.value.filter((reading) => !shown.includes(reading));
  const entry = ({ series }: Reading, figure?: ComponentChildren) => (
    <li key={series.name}>
      <button type="button" data-apart={!figure} onClick={() => store.focus(series.name)}>
        <SeriesName series={series} />
        {figure}
      </button>
    </li>
  );
  return (
    <ul class="xw-legend" aria-label={normalised ? "Area under each curve" : "Astuteness at λ"}>
      {shown.map((reading) => entry(reading, <b>{value(reading)}</b>))}
      {shownControls(store, normalised).map(({ kind }) => (
        <li key={kind} class="xw-soft">
          <ControlName kind={kind} />
        </li>
      ))}
      {apart.length > 0 && <li class="xw-soft xw-apart">In other units, on a click:</li>}
      {apart.map((reading) => entry(reading))}
    </ul>
  );
}

function howToRead(store: Store): string {
  const bands = bandsOf({ ...store, ...store.paced }, store.activeSeries.value.name)
    ? " Bands: 95% intervals."
    : "";
  const unknown = store.activeSeries.value.unit === "unknown";
  return `Rising sooner means smaller changes${unknown ? ", if the curves share a unit" : ", which is not the same as right"}.${bands}`;
}

export function Curves({ store, about }: PanelProps) {
  const [normalised, setNormalised] = store.view.use("normalised");
  const [ref, width] = useWidth(MARGIN);
  return (
    <Panel
      {...about}
      help={
        normalised
          ? "Each curve is stretched to end at 1. The area under it is the published score, normalised astuteness, which even noise scores well on."
          : fill(about.help, { reading: howToRead(store) })
      }
      pending={store.pending.value}
      tools={
        <Segmented
          label="Kind of curve"
          options={[
            { value: false, label: "Raw" },
            { value: true, label: "Normalised" },
          ]}
          value={normalised}
          onChange={setNormalised}
        />
      }
    >
      <div ref={ref} class="xw-chart">
        {width > 0 && <Chart store={store} width={width} normalised={normalised} />}
      </div>
      <Legend store={{ ...store, ...store.paced }} normalised={normalised} />
    </Panel>
  );
}
