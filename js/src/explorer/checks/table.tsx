/** The table, and the bar inside it, that every check draws with. */

import type { ComponentChildren } from "preact";
import type { Scale, Tick } from "../../shared/draw/axes";
import { columnFormat } from "../../shared/draw/format";
import { seriesColour, type Theme } from "../../shared/draw/theme";
import { SeriesName } from "../../shared/ui/series-name";
import type { Store } from "../state/store";

export const seriesOf = (store: Store, name: string) =>
  store.series.value.find((series) => series.name === name);

export const colourOf = (store: Store, theme: Theme, name: string) =>
  seriesColour(theme, seriesOf(store, name)?.slot ?? null);

export function named(store: Store, name: string) {
  const series = seriesOf(store, name);
  return series ? <SeriesName series={series} /> : name;
}

export const explainerColumn = (store: Store): Column<{ explainer: string }> => [
  "Explainer",
  (row) => named(store, row.explainer),
];

/** A heading; then a field of numbers, or what to draw in a row; then how to write the numbers. */
export type Column<Row> = [
  ComponentChildren,
  keyof Row | ((row: Row) => ComponentChildren),
  ((value: number) => string)?,
];

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** The first names the row. */
  columns: Column<Row>[];
  accent?(row: Row): string;
  active?: Row;
}

export function Table<Row>({ label, rows, columns, accent, active }: TableProps<Row>) {
  const [name, ...cells] = columns.map(([, field, format]) => {
    if (typeof field === "function") return field;
    const write = format ?? columnFormat(rows.map((row) => Math.abs(Number(row[field]))));
    return (row: Row) => write(Number(row[field]));
  });
  return (
    <div class="xw-scroll">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(([title], k) => (
              <th key={k} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, k) => (
            <tr key={k} data-active={row === active} style={{ "--xw-accent": accent?.(row) }}>
              <th scope="row">{name!(row)}</th>
              {cells.map((cell, place) => (
                <td key={place}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface BarProps {
  /** Onto 0 to 100. */
  scale: Scale;
  from: number;
  /** NaN leaves the bar open to the right. */
  to: number;
  dot?: number;
  rules?: number[];
}

/** A stretch of an axis, with a dot and thin rules at given values. */
export function Bar({ scale, from, to, dot = Number.NaN, rules = [] }: BarProps) {
  const at = (value: number) => Math.max(0, Math.min(100, scale(value) || 0));
  const open = Number.isNaN(to);
  const mark = (value: number, kind: string) =>
    Number.isFinite(value) && <i class={kind} style={{ left: `${at(value)}%` }} />;
  return (
    <div class="xw-span">
      {Number.isFinite(from) && (
        <span
          data-open={open}
          style={{ left: `${at(from)}%`, right: `${open ? 0 : 100 - at(to)}%` }}
        />
      )}
      {rules.map((rule) => mark(rule, "xw-span-rule"))}
      {mark(dot, "xw-span-dot")}
    </div>
  );
}

/** The heading of a column of bars. */
export function BarAxis({ ticks }: { ticks: Tick[] }) {
  return (
    <div class="xw-span xw-span-axis">
      {ticks.map(({ at, label }) => (
        <i key={at} style={{ left: `${at}%` }}>
          {label}
        </i>
      ))}
    </div>
  );
}
