import { useMemo, useState } from "preact/hooks";
import { columnFormat, count, counted, PENDING, share } from "../draw/format";
import { seriesColour, useTheme } from "../draw/theme";
import type { ScoreName } from "../state/payload";
import type { Reading, Store } from "../state/store";
import { Panel } from "../ui/controls";
import { Meter } from "../ui/meter";
import { SeriesName } from "../ui/series-name";

interface ScoreColumn {
  title: string;
  help: string;
  /** A few words under the heading on how to read the score. */
  hint?: string;
  read(reading: Reading, store: Store): number | undefined;
  /** Scores on a scale of 0 to 1 get a bar. The others carry each explainer's own unit. */
  bar?: boolean;
}

const score = (name: ScoreName) => (reading: Reading) =>
  reading.exact ? reading.slice.scores[name] : undefined;

const COLUMNS: ScoreColumn[] = [
  {
    title: "Astuteness at λ",
    hint: "higher is steadier",
    help: "The share of near pairs whose ratio is at most λ. Higher is steadier.",
    read: (reading, store) => store.astuteness(reading),
    bar: true,
  },
  {
    title: "Normalised astuteness",
    hint: "shape, not size",
    help: "1 − mean ratio ÷ max ratio. One outlier raises it, and noise scores well, so never read it alone.",
    read: score("normalised"),
    bar: true,
  },
  {
    title: "Locality",
    hint: "lower is steadier",
    help: "Mean change over near pairs ÷ mean change over all pairs. It has no unit: lower is smoother, and 1 is noise.",
    read: score("locality"),
    bar: true,
  },
  {
    title: "Mean ratio",
    help: "The mean over near pairs. Compare slopes only with slopes, and contributions with contributions.",
    read: score("meanRatio"),
  },
  { title: "Max ratio", help: "The largest ratio of any near pair.", read: score("maxRatio") },
  {
    title: "Mean LLE",
    help: "A row's local Lipschitz estimate is its largest ratio with a neighbour. This is the mean over rows.",
    read: score("meanLle"),
  },
  {
    title: "Mean AS",
    help: "A row's average sensitivity is its mean ratio with its neighbours. This is the mean over rows.",
    read: score("meanAs"),
  },
];

function Head({ explain }: { explain(column?: ScoreColumn): void }) {
  return (
    <thead onPointerLeave={() => explain()}>
      <tr>
        <th scope="col">Explainer</th>
        {COLUMNS.map((column) => (
          <th
            key={column.title}
            scope="col"
            data-hint={column.hint}
            onPointerEnter={() => explain(column)}
          >
            <button
              type="button"
              class="xw-term"
              title={column.help}
              onFocus={() => explain(column)}
              onBlur={() => explain()}
            >
              {column.title}
            </button>
          </th>
        ))}
      </tr>
    </thead>
  );
}

function Body({ store }: { store: Store }) {
  const theme = useTheme();
  const readings = store.readings.value;
  const cells = COLUMNS.map((column) => {
    const values = readings.map((reading) => column.read(reading, store));
    return { column, values, write: column.bar ? share : columnFormat(values.map(Number)) };
  });
  return (
    <tbody>
      {readings.map(({ series }, row) => (
        <tr
          key={series.name}
          data-name={series.name}
          data-active={series === store.activeSeries.value}
          style={{ "--xw-accent": seriesColour(theme, series.slot) }}
        >
          <th scope="row">
            <button
              type="button"
              onClick={() => {
                store.activeName.value = series.name;
              }}
            >
              <SeriesName series={series} />
            </button>
            {series.unit && <span class="xw-unit">{series.unit}</span>}
          </th>
          {cells.map(({ column, values, write }) => {
            const value = values[row];
            return (
              <td key={column.title}>
                {column.bar && <Meter share={value ?? 0} />}
                {value === undefined ? PENDING : write(value)}
              </td>
            );
          })}
        </tr>
      ))}
      {store.status.value!.waiting.map((name) => (
        <tr key={name} class="xw-pending">
          <th scope="row">{name}</th>
          <td colSpan={COLUMNS.length}>still to come</td>
        </tr>
      ))}
    </tbody>
  );
}

export function Scores({ store }: { store: Store }) {
  const [explained, explain] = useState<ScoreColumn>();
  const head = useMemo(() => <Head explain={explain} />, []);
  const { slice, exact } = store.active.value;
  const rows = store.overview.value!.rows;
  const coverage =
    slice.rowsCounted < rows
      ? `${count(slice.rowsCounted)} of ${count(rows)} rows have a neighbour.`
      : "Every row has a neighbour.";
  const { duplicatePairs } = store.stops.value!;
  const leftOut =
    duplicatePairs > 0
      ? `Identical rows have no ratio, which leaves out ${counted(duplicatePairs, "pair")}.`
      : "";
  return (
    <Panel
      name="scores"
      title="Scores"
      help="A pair's ratio is the change in its explanation ÷ the distance between its rows. Point at a heading for its meaning."
      wide
    >
      <div class="xw-scroll">
        <table aria-label="Scores">
          {head}
          <Body store={store} />
        </table>
      </div>
      <p class="xw-caption">
        {explained ? (
          <>
            <b>{explained.title}.</b> {explained.help}
          </>
        ) : (
          exact && `Exact over ${counted(slice.pairs, "near pair")}. ${coverage} ${leftOut}`
        )}
      </p>
    </Panel>
  );
}
