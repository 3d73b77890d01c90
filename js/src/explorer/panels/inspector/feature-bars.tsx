/** Rows of a table side by side: each feature's value, and its attribution as a bar. */

import { max, range, sort } from "d3-array";
import { brief, count } from "../../../shared/draw/format";
import { seriesColour, useTheme } from "../../../shared/draw/theme";
import { Fetched } from "../../../shared/ui/fetched";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { RowCard, type Side } from "./row-card";

export const SHOWN_FEATURES = 10;

/** Feature values and the attributions of the explainer in focus, by row and then feature. */
function useValues(store: Store, rows: number[]) {
  const { columns } = store.overview.value!;
  const series = store.activeSeries.value;
  const names = series.slot === null ? [] : [series.name];
  const { answer, error } = useAnswer(store, "values", columns ? null : { rows, names });
  if (!columns) return { values: answer?.values, attributions: answer?.attributions[0], error };
  const across = (table: ArrayLike<number>[]) =>
    rows.map((row) => table.map((column) => column[row]!));
  return {
    values: across(columns),
    attributions: series.columns ? across(series.columns) : undefined,
  };
}

/** What sets a feature's place: its change between two rows, or its size in one. */
export function contrast(byRow: ArrayLike<number>[]): number[] {
  const [first, second] = byRow as [ArrayLike<number>, ArrayLike<number>?];
  return Array.from(first, (value, feature) => (second ? second[feature]! - value : value));
}

/** Positions of the features that match `search`, the largest contrast first. */
export function rankFeatures(titles: string[], contrasts: number[], search: string): number[] {
  const wanted = search.trim().toLowerCase();
  const matching = range(titles.length).filter((k) => titles[k]!.toLowerCase().includes(wanted));
  return sort(matching, (k) => -Math.abs(contrasts[k]!));
}

function BarCell({ value, reach, change }: { value: number; reach: number; change?: boolean }) {
  const size = (50 * Math.abs(value)) / reach;
  return (
    <td class="xw-bar-cell" data-change={change}>
      <div>
        <span>{brief(value)}</span>
        <span class="xw-bar">
          <span style={{ left: `${value < 0 ? 50 - size : 50}%`, width: `${size}%` }} />
        </span>
      </div>
    </td>
  );
}

interface FeatureBarsProps {
  store: Store;
  rows: number[];
  search: string;
}

export function FeatureBars(props: FeatureBarsProps) {
  const { values, attributions, error } = useValues(props.store, props.rows);
  const { slot } = props.store.activeSeries.value;
  return (
    <Fetched waiting="Fetching these rows from Python…" error={error}>
      {values && <BarTable {...props} slot={slot} values={values} attributions={attributions} />}
    </Fetched>
  );
}

interface BarTableProps extends Omit<FeatureBarsProps, "rows"> {
  rows: Side[];
  slot: number | null;
  values: ArrayLike<number>[];
  attributions: ArrayLike<number>[] | undefined;
}

export function BarTable({ store, rows, search, slot, values, attributions }: BarTableProps) {
  const overview = store.overview.value!;
  const colour = seriesColour(useTheme(), slot);

  const contrasts = contrast(attributions ?? values);
  const ranked = rankFeatures(
    overview.features.map(({ title }) => title),
    contrasts,
    search,
  );
  const reach =
    max([contrasts, ...(attributions ?? [])], (row) => max(Array.from(row, Math.abs))) || 1;
  const showChange = attributions && rows.length === 2;
  const order =
    rows.length === 2
      ? `whose ${attributions ? "attributions" : "values"} differ most`
      : "that weigh most";
  return (
    <>
      <div class="xw-scroll">
        <table aria-label="Inspector" style={{ "--xw-accent": colour }}>
          <thead>
            <tr class="xw-row-heads">
              <td />
              {rows.map((side, place) => (
                <th key={place} scope="colgroup" colSpan={attributions ? 2 : 1}>
                  <RowCard store={store} side={side} />
                </th>
              ))}
              {showChange && <td />}
            </tr>
            <tr>
              <th scope="col">Feature</th>
              {rows.map(() => (
                <>
                  <th scope="col" class="xw-feature-value">
                    Value
                  </th>
                  {attributions && (
                    <th scope="col" class="xw-bar-cell">
                      Attribution
                    </th>
                  )}
                </>
              ))}
              {showChange && (
                <th scope="col" class="xw-bar-cell">
                  Change
                </th>
              )}
            </tr>
          </thead>
          <tbody>
            {ranked.slice(0, SHOWN_FEATURES).map((feature) => {
              const { title, levels } = overview.features[feature]!;
              return (
                <tr key={feature}>
                  <th scope="row" title={title}>
                    {title}
                  </th>
                  {values.map((row, place) => (
                    <>
                      <td class="xw-feature-value">
                        {levels ? levels[row[feature]!] : brief(row[feature]!, 5)}
                      </td>
                      {attributions && (
                        <BarCell value={attributions[place]![feature]!} reach={reach} />
                      )}
                    </>
                  ))}
                  {showChange && <BarCell value={contrasts[feature]!} reach={reach} change />}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {ranked.length === 0 && <p class="xw-caption">No feature's name holds “{search}”.</p>}
      {ranked.length > SHOWN_FEATURES && (
        <p class="xw-caption">
          The {SHOWN_FEATURES} of {count(ranked.length)} {search && "matching "}features {order}.
        </p>
      )}
    </>
  );
}
