/** The step on show: its astuteness curves, its explanation vectors and its scores. */

import { range } from "d3-array";
import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import { useMemo } from "preact/hooks";
import { linearTicks, logTicks } from "../shared/draw/axes";
import { byOutcome, ColourKey } from "../shared/draw/colouring";
import { BrokenPairs, SIDES, typicalLength, VectorField } from "../shared/draw/field";
import { brief, count, share } from "../shared/draw/format";
import { type Point, useGestures, useWidth } from "../shared/draw/hooks";
import { Plot } from "../shared/draw/plot";
import { symbolPath } from "../shared/draw/symbols";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { Empty, Panel } from "../shared/ui/controls";
import { SeriesName } from "../shared/ui/series-name";
import type { Frame, Result } from "./payload";
import { colourOf, resultOf, type Store, within } from "./store";

const MARGIN = { ...SIDES, top: 6, bottom: 38 };
const [HEIGHT_PX, NARROWEST_PX] = [200, 220];

export function Curves({ store }: { store: Store }) {
  const [ref, width] = useWidth(MARGIN);
  const theme = useTheme();
  const { lams } = store.overview.value!;
  const [[low, high], stop] = [store.span.value, store.stop.value];
  const x = scaleLog([lams[low]!, lams[high]!], [0, width]);
  const y = scaleLinear([0, 1], [HEIGHT_PX, 0]);
  const moveTo = ([across]: Point) =>
    store.slide("lam", x.invert(Math.max(0, Math.min(width, across))));
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const pathOf = (result: Result) =>
    line<number>(
      (place) => x(lams[place]!),
      (place) => y(within(result, stop, place) / result.pairs[stop]!),
    ).digits(1)(range(low, high + 1))!;
  const at = store.place.value ? x(store.lam.value) : 0;
  const drawn = store.tracks.value.flatMap((track) => {
    const result = resultOf(store.shown.value[track.run], track.name);
    return result?.pairs[stop] ? [{ track, result, colour: colourOf(theme, track) }] : [];
  });
  return (
    <Panel
      name="watched-curves"
      title="Astuteness curves"
      help="The share of near pairs that keep to λ. Right is rougher."
    >
      <div ref={ref}>
        <Plot
          label={`Astuteness against λ at step ${count(store.step.value)}`}
          {...{ width, height: HEIGHT_PX, margin: MARGIN }}
          x={{ title: "λ (log scale)", ticks: logTicks(x, 48) }}
          y={{ title: "Astuteness", ticks: linearTicks(y, 50) }}
        >
          <g class="xw-lam-line">
            <line x1={at} x2={at} y1={-4} y2={HEIGHT_PX} />
          </g>
          {drawn.map(({ track, result, colour }) => (
            <g key={track.slot} fill={colour}>
              <path
                class="xw-curve"
                d={pathOf(result)}
                fill="none"
                stroke={colour}
                stroke-width="2.4"
              />
              <path
                transform={`translate(${at},${y(store.astuteness(result))})`}
                d={symbolPath(track.slot, 76)}
              />
            </g>
          ))}
          <rect class="xw-lam-handle" width={Math.max(0, width)} height={HEIGHT_PX} {...gestures} />
        </Plot>
      </div>
      <ul class="xw-legend">
        {store.tracks.value.map(({ label, slot }) => (
          <li key={slot}>
            <SeriesName series={{ title: label, slot }} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

interface FieldProps {
  store: Store;
  run: number;
  frame: Frame;
  result: Result;
  width: number;
}

function Field({ store, run, frame, result, width }: FieldProps) {
  const theme = useTheme();
  const colouring = useMemo(() => byOutcome(theme, frame.outcome!), [theme, frame]);
  const typical = useMemo(() => typicalLength([result.arrows], [0, 1]), [result]);
  const [stop, runs] = [store.stop.value, store.runs.value];
  const [i, j] = [result.worst.i[stop]!, result.worst.j[stop]!];
  const drawn = Math.min(i.length, result.pairs[stop]! - within(result, stop, store.place.value));
  return (
    <VectorField
      name={runs[run]!.name}
      plane={store.overview.value!.planes[run]!}
      axes={[0, 1]}
      surface={frame.surface}
      components={result.arrows}
      colour={seriesColour(theme, runs.length > 1 ? run : store.focus.value.slot)}
      {...{ typical, colouring, width, height: HEIGHT_PX + 4 }}
    >
      {(places) => <BrokenPairs {...{ i, j, drawn, places }} />}
    </VectorField>
  );
}

export function Vectors({ store }: { store: Store }) {
  const [ref, width] = useWidth();
  const theme = useTheme();
  const [shown, { name, title }] = [store.shown.value, store.focus.value];
  const results = shown.map((frame) => resultOf(frame, name));
  const columns = Math.max(1, Math.min(shown.length, Math.floor(width / NARROWEST_PX)));
  const each = Math.floor(width / columns) - 1;
  const outcome = shown.find((frame) => frame?.outcome)?.outcome;
  return (
    <Panel
      name="watched-vectors"
      title="Explanation vectors"
      help={`${title}, scaled to each picture. Red marks the worst pairs over λ.`}
    >
      <div ref={ref} class="xw-runs">
        {width > 0 &&
          shown.map((frame, run) => (
            <figure key={run} style={{ width: `${each}px` }}>
              {frame && results[run] ? (
                <Field
                  {...{ store, run, frame, result: results[run] }}
                  width={each - SIDES.left - SIDES.right}
                />
              ) : (
                <Empty>{frame?.problem || `This run has no results for ${title}.`}</Empty>
              )}
              {shown.length > 1 && (
                <figcaption>
                  <SeriesName series={{ title: store.runs.value[run]!.name, slot: run }} />
                </figcaption>
              )}
            </figure>
          ))}
      </div>
      {outcome && <ColourKey colouring={byOutcome(theme, outcome)} />}
    </Panel>
  );
}

const COLUMNS = ["Step", "Astuteness", "Change under a nudge", "Stable rank of explanations"];

export function Scores({ store }: { store: Store }) {
  return (
    <table class="xw-table xw-watched-scores" aria-label="Scores">
      <thead>
        <tr>
          {[store.runs.value.length > 1 ? "Run" : "Explainer", ...COLUMNS].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {store.tracks.value.map(({ run, name, label, slot }) => {
          const frame = store.shown.value[run];
          const result = resultOf(frame, name);
          const [change = Number.NaN, rank = Number.NaN] = result?.scores ?? [];
          return (
            <tr key={slot}>
              <th scope="row">
                <SeriesName series={{ title: label, slot }} />
              </th>
              <td>{frame && count(frame.step)}</td>
              <td>{share(store.astuteness(result))}</td>
              <td>{brief(change)}</td>
              <td>{share(rank)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
