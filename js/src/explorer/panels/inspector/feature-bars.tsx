/** Rows of a table side by side: each feature's value, and its attribution as a bar. */

import { range, sort } from "d3-array";
import { count, featureValue, MISSING } from "../../../shared/draw/format";
import { Bar, inFocus, MarkKey, peakOf, WhiskerKey } from "./marks";
import type { ViewProps } from "./sides";

export const SHOWN_FEATURES = 10;
const REASONS = 3;

/** What sets a feature's place: its change between two rows, or its size in one. */
export function contrast(byRow: ArrayLike<number>[]): number[] {
  const [first, second] = byRow as [ArrayLike<number>, ArrayLike<number>?];
  return Array.from(first, (value, feature) => {
    const other = second?.[feature];
    if (other === undefined) return value || 0;
    // Missing against present is one mismatch, as in the distances.
    return other - value || Number(Number.isNaN(other) !== Number.isNaN(value));
  });
}

/** Positions of the features that match `search`, the largest contrast first. */
export function rankFeatures(titles: string[], contrasts: number[], search: string): number[] {
  const wanted = search.trim().toLowerCase();
  const matching = range(titles.length).filter((k) => titles[k]!.toLowerCase().includes(wanted));
  return sort(matching, (k) => -Math.abs(contrasts[k]!));
}

function ValueCell({ text, differs }: { text: string; differs: boolean }) {
  return (
    <td class="xw-feature-value">
      <span data-differs={differs}>{text === MISSING ? <i>{text}</i> : text}</span>
    </td>
  );
}

export function FeatureBars(props: ViewProps) {
  const { store, sides, focus, search } = props;
  const overview = store.overview.value!;
  const titles = overview.features.map(({ title }) => title);
  const values = sides.map((side) => side.values);
  const own = sides.flatMap((side) => inFocus(props, side) ?? []);
  const attributions = own.length > 0 ? own.map((one) => one.values) : undefined;
  const gaps = sides.length === 2 ? contrast(values) : [];

  const contrasts = contrast(attributions ?? values);
  const ranked = rankFeatures(titles, contrasts, search);
  // Each side's reasons are always in view, and so are the values that differ, if they are few.
  const differing = range(gaps.length).filter((k) => gaps[k]);
  const kept = new Set([
    ...own.flatMap((one) => rankFeatures(titles, one.values, "").slice(0, REASONS)),
    ...(differing.length <= SHOWN_FEATURES ? differing : []),
  ]);
  const shown = ranked.filter((feature, place) => place < SHOWN_FEATURES || kept.has(feature));
  const ends = own.map((one) =>
    one.values.map((value, k) => Math.abs(value) + (one.margins?.[k] ?? 0)),
  );
  const reach = peakOf([contrasts, ...ends]) || 1;
  const showChange = attributions && sides.length === 2;
  const order =
    sides.length === 2
      ? `whose ${attributions ? "attributions differ most, and each side's largest" : "values differ most"}`
      : "that weigh most";
  return (
    <>
      <div class="xw-scroll">
        <table aria-label="Inspector">
          <thead>
            <tr class="xw-row-heads">
              <td />
              {sides.map((side, place) => (
                <th key={place} scope="colgroup" colSpan={attributions ? 2 : 1}>
                  {side.card}
                </th>
              ))}
              {showChange && <td />}
            </tr>
            <tr>
              <th scope="col">Feature</th>
              {sides.map(() => (
                <>
                  <th scope="col" class="xw-feature-value">
                    Value
                  </th>
                  {attributions && (
                    <th scope="col" class="xw-bar-cell">
                      {focus.inspected?.title}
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
            {shown.map((feature) => {
              const { title, levels } = overview.features[feature]!;
              return (
                <tr key={feature}>
                  <th scope="row" title={title}>
                    {title}
                  </th>
                  {values.map((row, place) => (
                    <>
                      <ValueCell
                        text={featureValue(row[feature]!, levels)}
                        differs={place === 1 && !!gaps[feature]}
                      />
                      {attributions && (
                        <td class="xw-bar-cell">
                          <Bar
                            value={attributions[place]![feature]!}
                            margin={own[place]!.margins?.[feature]}
                            reach={reach}
                          />
                        </td>
                      )}
                    </>
                  ))}
                  {showChange && (
                    <td class="xw-bar-cell" data-change>
                      <Bar value={contrasts[feature]!} reach={reach} />
                    </td>
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {ranked.length === 0 && <p class="xw-caption">No feature's name holds “{search}”.</p>}
      <div class="xw-keys">
        {sides.length === 2 && (
          <MarkKey>{`Differs: ${count(differing.length)} of ${count(titles.length)} values`}</MarkKey>
        )}
        {own.some(({ margins }) => margins?.some(Boolean)) && <WhiskerKey />}
        {ranked.length > shown.length && (
          <span>
            {shown.length} of {count(ranked.length)} {search && "matching "}features: those {order}.
          </span>
        )}
      </div>
    </>
  );
}
