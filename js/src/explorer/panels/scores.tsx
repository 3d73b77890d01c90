import { useMemo, useState } from "preact/hooks";
import { brief, columnFormat, count, counted, PENDING, share } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import type { Score } from "../../shared/payload";
import { Panel } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import { SeriesName } from "../../shared/ui/series-name";
import type { Reading, Store } from "../state/store";
import { intervalAtLam } from "../state/use-intervals";
import { fill, type PanelProps } from "./about";
import { ControlName } from "./references";

const UNITS: Record<string, string> = { slope: "slope", contribution: "contribution" };

function columnsOf(store: Store): Score[] {
  const { scores, fewScores } = store.overview.value!;
  return store.view.get("all_scores")
    ? scores
    : scores.filter(({ key }) => fewScores.includes(key));
}

function Head({ columns, explain }: { columns: Score[]; explain(column?: Score): void }) {
  return (
    <thead onPointerLeave={() => explain()}>
      <tr>
        <th scope="col">Explainer</th>
        {columns.map((column) => (
          <th
            key={column.title}
            scope="col"
            data-hint={column.unitless ? column.hint : undefined}
            data-bommer={column.bommer ? "(Bommer)" : undefined}
            data-small-print={column.hasInterval || column.fragile}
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

/** The normalisation of Bommer and others: the steadiest explainer's value ÷ this one's. */
function bommerText(store: Store, { key }: Score, value = Number.NaN): string | null {
  if (Number.isNaN(value) || store.status.value!.waiting.length > 0) return null;
  const values = store.explainers.value.map((one) => store.score(store.readingOf(one), key));
  return `(${share(value === 0 ? 1 : Math.min(...values.map(Number)) / value)})`;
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
          {columnsOf(store).map(({ key, unitless }) => {
            // A score with a unit would only reflect a control's arbitrary size.
            const value = unitless ? slice.scores[key] : undefined;
            return (
              <td key={key}>
                {value !== undefined && [<Meter key={key} share={value} />, share(value)]}
              </td>
            );
          })}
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
        {row < 0 ? counted(pairs, store.words.value.counted) : `row ${store.rowName(row)}`}
      </button>
      , and is <b>{share(scoreWithout)}</b> without.
    </li>
  );
}

function Body({ store }: { store: Store }) {
  const theme = useTheme();
  const readings = store.readings.value;
  const cells = columnsOf(store).map((column) => {
    const values = readings.map((reading) => store.score(reading, column.key));
    return { column, values, write: column.unitless ? share : columnFormat(values.map(Number)) };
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
            <button type="button" onClick={() => store.focus(series.name)}>
              <SeriesName series={series} />
            </button>
            <span class="xw-unit">{UNITS[series.unit]}</span>
          </th>
          {cells.map(({ column, values, write }) => {
            const value = values[row];
            // Such a score would only measure rounding errors.
            if (series.constant && (column.fragile || column.key === "locality"))
              return (
                <td
                  key={column.title}
                  class="xw-soft"
                  title="The same for every row, so this score means nothing"
                >
                  constant
                </td>
              );
            const ends = column.atLam
              ? intervalAtLam(store, series.name, column.key)
              : exact
                ? slice.intervals[column.key]
                : undefined;
            return (
              <td
                key={column.title}
                data-interval={ends?.every(Number.isFinite) ? intervalText(ends, write) : null}
                data-bommer={
                  column.bommer && series.slot !== null ? bommerText(store, column, value) : null
                }
                data-flag={column.fragile && exact && slice.outliers.pairs > 0 ? "▲ fragile" : null}
              >
                {column.unitless && <Meter share={value ?? 0} />}
                {value === undefined ? PENDING : write(value)}
              </td>
            );
          })}
        </tr>
      ))}
      {store.status.value!.waiting.map((name) => (
        <tr key={name} class="xw-pending">
          <th scope="row">{name}</th>
          <td colSpan={cells.length}>still to come</td>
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
  const facts = { pairs: counted(slice.pairs, "near pair"), coverage: `${coverage} ${leftOut}` };
  const basis = fill(store.words.value.basis, facts);
  const smallPrint =
    "Small figures are 95% intervals, with r held fixed" +
    (store.view.get("all_scores")
      ? ", or in brackets Bommer's normalisation: the steadiest explainer's value ÷ this one's."
      : ". Astuteness and ratios compare only within one unit.");
  return <>{exact && `${basis} ${smallPrint}`}</>;
}

function Flags({ store }: { store: Store }) {
  const most = store.series.value.filter(({ grid }) => grid.outliers.pairs.some(Boolean)).length;
  const lines = Math.ceil(most / 2);
  return (
    <ul class="xw-flags" aria-label="Fragile scores" style={{ minHeight: `${1.4 * lines}em` }}>
      {store.readings.value
        .filter((reading) => reading.exact && reading.slice.outliers.pairs > 0)
        .map((reading) => (
          <Flag key={reading.series.name} store={store} reading={reading} />
        ))}
    </ul>
  );
}

export function Scores({ store, about }: PanelProps) {
  const [explained, explain] = useState<Score>();
  const [all, setAll] = store.view.use("all_scores");
  const head = useMemo(
    () => <Head columns={columnsOf(store)} explain={explain} />,
    [store.overview.value, all],
  );
  const toggle = (
    <button type="button" class="xw-button" aria-pressed={all} onClick={() => setAll(!all)}>
      All columns
    </button>
  );
  return (
    <Panel {...about} tools={toggle} wide>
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
