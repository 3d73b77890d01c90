import { useMemo, useState } from "preact/hooks";
import { brief, columnFormat, count, counted, PENDING, share } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Panel } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import { SeriesName } from "../../shared/ui/series-name";
import type { Reading, Store } from "../state/store";
import { ControlName } from "./references";
import { COLUMNS, type ScoreColumn } from "./score-columns";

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
            data-small-print={Boolean(column.interval ?? column.fragile)}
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

const LONGEST_INTERVAL = 13;

/** With the column's own decimals, where they fit. */
function intervalText(ends: number[], write: (end: number) => string): string {
  const text = ends.map(write).join("–");
  return text.length <= LONGEST_INTERVAL ? text : ends.map((end) => brief(end)).join("–");
}

function ControlRows({ store }: { store: Store }) {
  return (
    <tfoot>
      {store.controls.value.map(({ kind, slice }) => (
        <tr key={kind}>
          <th scope="row">
            <ControlName kind={kind} />
            <span class="xw-unit">control</span>
          </th>
          {COLUMNS.map(({ title, ofControl }) => (
            <td key={title}>
              {ofControl && <Meter share={ofControl(slice)} />}
              {ofControl && share(ofControl(slice))}
            </td>
          ))}
        </tr>
      ))}
    </tfoot>
  );
}

/** Says what a fragile score would be without the pairs that it hangs on, and leads to them. */
function Flag({ store, reading: { series, slice } }: { store: Store; reading: Reading }) {
  const { pairs, row, scoreWithout } = slice.outliers;
  const culprits = slice.worst.slice(0, pairs).flatMap(({ i, j }) => [i, j]);
  return (
    <li>
      <b>▲ {series.title}</b>: the normalised astuteness hangs on{" "}
      <button
        type="button"
        class="xw-link"
        onClick={() => store.inspect(series.name, row < 0 ? [...new Set(culprits)] : [row])}
      >
        {row < 0
          ? counted(pairs, store.sampled.value ? "row" : "pair")
          : `row ${store.rowName(row)}`}
      </button>
      , and is <b>{share(scoreWithout)}</b> without.
    </li>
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
      {readings.map(({ series, slice, exact }, row) => (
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
            const ends = column.interval?.(readings[row]!, store);
            return (
              <td
                key={column.title}
                data-interval={ends?.every(Number.isFinite) ? intervalText(ends, write) : null}
                data-flag={column.fragile && exact && slice.outliers.pairs > 0 ? "▲ fragile" : null}
              >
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

function Basis({ store }: { store: Store }) {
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
  const basis = store.sampled.value
    ? "Each row counts as one pair, with its worst sampled point."
    : `Exact over ${counted(slice.pairs, "near pair")}. ${coverage} ${leftOut}`;
  return <>{exact && `${basis} Small figures are 95% intervals, with r held fixed.`}</>;
}

function Flags({ store }: { store: Store }) {
  return (
    <ul class="xw-flags" aria-label="Fragile scores">
      {store.readings.value
        .filter((reading) => reading.exact && reading.slice.outliers.pairs > 0)
        .map((reading) => (
          <Flag key={reading.series.name} store={store} reading={reading} />
        ))}
    </ul>
  );
}

export function Scores({ store }: { store: Store }) {
  const [explained, explain] = useState<ScoreColumn>();
  const head = useMemo(() => <Head explain={explain} />, []);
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
          <ControlRows store={store} />
        </table>
      </div>
      <p class="xw-caption">
        {explained ? (
          <>
            <b>{explained.title}.</b> {explained.help}
          </>
        ) : (
          <Basis store={store} />
        )}
      </p>
      <Flags store={store} />
    </Panel>
  );
}
