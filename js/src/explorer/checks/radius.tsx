/** Whether the ranking holds as r varies, and whether the data can tell two explainers apart. */

import { least, max, median, nice } from "d3-array";
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { brief, columnFormat, setting } from "../../shared/draw/format";
import type { Point } from "../../shared/draw/hooks";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { nearestIndex } from "../../shared/stops";
import { Menu, Panel, Segmented } from "../../shared/ui/controls";
import { fill, type PanelProps } from "../panels/about";
import { countWithin, sliceAt } from "../state/lookup";
import type { Series } from "../state/payload";
import type { Store } from "../state/store";
import { Chart, logDomain } from "./chart";
import { Check } from "./check";
import { rowsOf } from "./results";
import { Bar, BarAxis, named, seriesOf, Table } from "./table";

// Scores this close differ by rounding: at the largest radius every locality is 1.
const TIE = 1e-6;

function scoreByRadius(series: Series, score: string, lam: number): Point[] {
  return Array.from(series.grid.counts.radii, (r, stop) => {
    if (score !== "astuteness") return [r, series.grid.scores[score]![stop]!];
    const slice = sliceAt(series, undefined, r);
    return [r, countWithin(slice, lam)! / slice.pairs];
  });
}

/** Say which is steadiest, stretch by stretch. `sign` is 1 where lower is better. */
function leaders(all: Series[], curves: Point[][], sign: number): string {
  const runs: [string, number][] = [];
  curves[0]!.forEach(([r], stop) => {
    const at = (one: Series) => sign * curves[all.indexOf(one)]![stop]![1];
    const best = least(all, at);
    const alone =
      best && all.filter((one) => at(one) - at(best) <= TIE * Math.abs(at(best))).length === 1;
    if (alone && best.title !== runs.at(-1)?.[0]) runs.push([best.title, r]);
  });
  if (all.length < 2 || !runs.length) return "";
  if (runs.length === 1) return `No explainer is steadier than ${runs[0]![0]} at any radius.`;
  const told = runs.slice(0, 4).map(([title, r]) => `${title} from r = ${setting(r)}`);
  return `The steadiest changes: ${told.join(", ")}${runs.length > 4 ? ", and more" : ""}.`;
}

function ScoreByRadius({ store, about }: PanelProps) {
  const theme = useTheme();
  const [score, setScore] = store.view.use("radius_score");
  const explainers = store.explainers.value;
  const all = explainers.length ? explainers : store.series.value;
  const r = store.r.value;
  const lam = score === "astuteness" ? store.lam.value : 0;
  const curves = useMemo(() => all.map((one) => scoreByRadius(one, score, lam)), [all, score, lam]);
  const radii = [...all[0]!.grid.counts.radii];
  const values = curves.flat().map(([, value]) => value);
  const { title, higherIsSteadier, unitless } = store.overview.value!.scores.find(
    ({ key }) => key === score,
  )!;
  const log = !unitless;
  const crowded = median(radii)! < radii.at(-1)! / 8;
  const now = (one: Series) => store.score(store.readingOf(one), score) ?? Number.NaN;
  return (
    <Panel
      {...about}
      name="check xw-check-radius"
      help={fill(about.help, { direction: higherIsSteadier ? "Higher" : "Lower" })}
      tools={
        <Menu label="Score" options={store.scoreOptions()} value={score} onChange={setScore} />
      }
    >
      <Chart
        label={`${title} against r, one line for each explainer`}
        height={250}
        x={{
          title: crowded ? "Radius r (log scale)" : "Radius r",
          domain: crowded ? logDomain(radii, 1.05) : [0, radii.at(-1)!],
          log: crowded,
        }}
        y={{
          title: log ? `${title} (log scale)` : title,
          domain: log ? logDomain(values) : [0, Math.max(1, max(values) ?? 1)],
          log,
        }}
        lines={all.map((one, k) => ({
          points: curves[k]!,
          colour: seriesColour(theme, one.slot),
          width: one === store.activeSeries.value ? 2.8 : 1.7,
          shape: one.slot ?? 0,
          marks: [{ at: [r, now(one)] }],
        }))}
        rules={[{ x: r, label: `r = ${setting(r)}` }]}
        onDrag={(to) => store.setR(radii[nearestIndex(radii, to)]!)}
      />
      <ul class="xw-legend" aria-label={`${title} at r`}>
        {all.map((one) => (
          <li key={one.name}>
            {named(store, one.name)}
            <b>{brief(now(one))}</b>
          </li>
        ))}
      </ul>
      <p class="xw-caption">
        {values.some(Number.isFinite)
          ? leaders(all, curves, higherIsSteadier ? -1 : 1)
          : "There is no score to draw. For astuteness, move λ to one of its slider's stops."}
      </p>
    </Panel>
  );
}

function Differences({ store }: { store: Store }) {
  const [score, setScore] = store.view.use("difference_score");
  const options = store.scoreOptions(["locality", "mean_ratio"]);
  return (
    <Check
      store={store}
      kind="differences"
      options={{ r: store.r.value }}
      title="Differences at this r"
      help="The first explainer's score less the second's, with a paired 95% interval. One that crosses zero may be chance."
      tools={
        <Segmented label="Score to compare" options={options} value={score} onChange={setScore} />
      }
    >
      {(result) => {
        const rows = rowsOf(result).filter((row) => row.score === score);
        const widest = max(rows, ({ low, high }) => Math.max(-low, high)) || 1;
        const reach = nice(0, widest, 4)[1];
        const scale = scaleLinear([-reach, reach], [0, 100]);
        const write = columnFormat(rows.map((row) => Math.abs(row.high - row.difference)));
        const steadier = (row: (typeof rows)[number]) => {
          const [one, other] = [row.first, row.second].map((name) => seriesOf(store, name)?.unit);
          if (score !== "locality" && one !== other) return "units differ";
          return row.separated ? (row.difference < 0 ? "first" : "second") : "unclear";
        };
        return (
          <Table
            label="Paired differences"
            rows={rows}
            columns={[
              [
                "First, second",
                ({ first, second }) => (
                  <span class="xw-two">
                    {named(store, first)}
                    {named(store, second)}
                  </span>
                ),
              ],
              [
                <BarAxis
                  key="axis"
                  ticks={[-reach, 0, reach].map((at) => ({ at: scale(at), label: brief(at) }))}
                />,
                (row) => (
                  <Bar
                    scale={scale}
                    from={row.low}
                    to={row.high}
                    dot={row.difference}
                    rules={[0]}
                  />
                ),
              ],
              [
                "Difference",
                ({ difference, high }) => `${write(difference)} ± ${write(high - difference)}`,
              ],
              ["Steadier", steadier],
            ]}
          />
        );
      }}
    </Check>
  );
}

export function Radius({ store, about }: PanelProps) {
  return (
    <>
      <ScoreByRadius store={store} about={about} />
      <Differences store={store} />
    </>
  );
}
