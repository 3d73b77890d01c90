/** Small charts against the step. A click or a drag on any of them moves the step on show. */

import { extent } from "d3-array";
import { scaleLinear, scaleLog } from "d3-scale";
import { line } from "d3-shape";
import { linearTicks, logTicks } from "../shared/draw/axes";
import { brief } from "../shared/draw/format";
import { type Point, useGestures, useWidth } from "../shared/draw/hooks";
import { Plot } from "../shared/draw/plot";
import { symbolPath } from "../shared/draw/symbols";
import { seriesColour, type Theme, useTheme } from "../shared/draw/theme";
import type { Frame, Named, Result } from "./payload";
import { colourOf, resultOf, type Store } from "./store";

const MARGIN = { left: 44, right: 8, top: 6, bottom: 36 };
const HEIGHT_PX = 84;

interface Line {
  run: number;
  /** Undefined where a step has no such number, which the line then bridges. */
  read(frame: Frame): number | undefined;
  colour: string;
  shape?: number;
  dashed?: boolean;
}

interface Chart {
  title: string;
  help: string;
  lines: Line[];
  log?: boolean;
}

const named = ({ names, values }: Named, name: string) => values[names.indexOf(name)];

function charts(store: Store, theme: Theme): Chart[] {
  const runs = store.runs.value;
  const namesIn = (key: "numbers" | "layers") => [
    ...new Set(runs.flatMap((run) => run.frames.flatMap((frame) => frame[key].names))),
  ];
  const byRun = (read: Line["read"], dashed?: boolean): Line[] =>
    runs.map((_, run) => {
      const colour = seriesColour(theme, runs.length > 1 ? run : null);
      return { run, read, colour, shape: run, dashed };
    });
  const byTrack = (read: (result: Result) => number): Line[] =>
    store.tracks.value.map((track) => ({
      run: track.run,
      read(frame) {
        const result = resultOf(frame, track.name);
        return result ? read(result) : Number.NaN;
      },
      colour: colourOf(theme, track),
      shape: track.slot,
    }));
  const layers = (runs.length > 1 ? [] : namesIn("layers")).map((name, k, all) => ({
    run: 0,
    read: (frame: Frame) => named(frame.layers, name) ?? Number.NaN,
    colour: theme.sequential(k / Math.max(1, all.length - 1)),
  }));
  return [
    ...namesIn("numbers").map((title) => {
      return { title, help: "Your own number.", lines: byRun((one) => named(one.numbers, title)) };
    }),
    {
      title: "Change under a nudge",
      help: "1 is as much as between any two rows.",
      lines: byTrack(({ scores }) => scores[0]!),
    },
    { title: "Astuteness", help: "At the chosen r and λ.", lines: byTrack(store.astuteness) },
    {
      title: "Stable rank of layers",
      help: layers.length ? "A line each; the last hidden is marked." : "The last hidden layer.",
      lines: [...layers, ...byRun(({ network }) => network[0])],
    },
    {
      title: "Bounds on L",
      help: "Lower (dashed) and upper, on a log scale.",
      lines: [...byRun(({ network }) => network[1], true), ...byRun(({ network }) => network[2])],
      log: true,
    },
    {
      title: "Stable rank of explanations",
      help: "1 if they all lie along one line.",
      lines: byTrack(({ scores }) => scores[1]!),
    },
  ];
}

const drawable = (chart: Chart, value = Number.NaN) =>
  Number.isFinite(value) && (!chart.log || value > 0);

function LineChart({ store, chart }: { store: Store; chart: Chart }) {
  const [ref, width] = useWidth(MARGIN);
  const points = chart.lines.map(({ run, read }) =>
    store.runs.value[run]!.frames.flatMap((frame): Point[] => {
      const value = read(frame);
      return value === undefined ? [] : [[frame.step, value]];
    }),
  );
  const values = points.flat().flatMap(([, value]) => (drawable(chart, value) ? [value] : []));
  const [low = 1, high = 1] = extent(values);
  const x = scaleLinear([0, Math.max(1, store.steps.value.at(-1)!)], [0, width]);
  const room = low < high ? 0 : 0.1 * Math.abs(low) || 1;
  const y = chart.log
    ? scaleLog([low / 1.2, high * 1.2], [HEIGHT_PX, 0])
    : scaleLinear([low - room, high + room], [HEIGHT_PX, 0]).nice(3);
  const trace = line<Point>(
    ([step]) => x(step),
    ([, value]) => y(value),
  )
    .defined(([, value]) => drawable(chart, value))
    .digits(1);
  const moveTo = ([across]: Point) => store.showStep(x.invert(across));
  const gestures = useGestures({ click: moveTo, drag: (path) => moveTo(path.at(-1)!) });
  const marks = chart.lines.flatMap(({ run, read, shape, colour }) => {
    const frame = store.shown.value[run];
    const value = frame && read(frame);
    if (shape === undefined || !drawable(chart, value)) return [];
    return [{ value: value!, at: `translate(${x(frame!.step)},${y(value!)})`, shape, colour }];
  });
  const now = x(store.step.value);
  return (
    <div ref={ref}>
      <p class="xw-reading">
        <b class="xw-clipped">{chart.title}</b>
        <span class="xw-clipped">{marks.map(({ value }) => brief(value)).join(" · ")}</span>
      </p>
      <p class="xw-help">{chart.help}</p>
      <Plot
        label={`${chart.title} by step`}
        {...{ width, height: HEIGHT_PX, margin: MARGIN }}
        x={{ title: "Step", ticks: linearTicks(x, 70).filter(({ label }) => !label.includes(".")) }}
        y={{ title: "", ticks: chart.log ? logTicks(y, 22) : linearTicks(y, 28) }}
      >
        <line class="xw-now" x1={now} x2={now} y2={HEIGHT_PX} />
        {chart.lines.map(({ colour, shape, dashed }, k) => (
          <path
            key={k}
            class="xw-curve"
            d={trace(points[k]!) ?? ""}
            fill="none"
            stroke={colour}
            stroke-width={shape === undefined ? 1 : 1.8}
            stroke-dasharray={dashed ? "4 3" : undefined}
          />
        ))}
        {marks.map(({ at, shape, colour }, k) => (
          <path key={k} transform={at} d={symbolPath(shape, 40)} fill={colour} />
        ))}
        <rect class="xw-lam-handle" width={Math.max(0, width)} height={HEIGHT_PX} {...gestures} />
      </Plot>
    </div>
  );
}

export function Lines({ store }: { store: Store }) {
  const runs = store.runs.value;
  const hasMarks = (chart: Chart) =>
    chart.lines.some(({ run, read }) =>
      runs[run]!.frames.some((one) => drawable(chart, read(one))),
    );
  return (
    <div class="xw-lines">
      {charts(store, useTheme()).map(
        (chart, k) => hasMarks(chart) && <LineChart key={k} store={store} chart={chart} />,
      )}
    </div>
  );
}
