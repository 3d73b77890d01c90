/** Rows of a table side by side: each feature's value, and its attribution as a bar. */

import { max, range, sort } from "d3-array";
import { brief, count, featureValue, MISSING } from "../../../shared/draw/format";
import { seriesColour, useTheme } from "../../../shared/draw/theme";
import type { ViewProps } from "./sides";

export const SHOWN_FEATURES = 10;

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

function ValueCell({ text }: { text: string }) {
  return <td class="xw-feature-value">{text === MISSING ? <i>{text}</i> : text}</td>;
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

export function FeatureBars({ store, sides, explainers, focus, search }: ViewProps) {
  const overview = store.overview.value!;
  const colour = seriesColour(useTheme(), focus.slot);
  const values = sides.map((side) => side.values);
  const place = explainers.indexOf(focus);
  const attributions = place < 0 ? undefined : sides.map((one) => one.attributions[place]!.values);

  const contrasts = contrast(attributions ?? values);
  const ranked = rankFeatures(
    overview.features.map(({ title }) => title),
    contrasts,
    search,
  );
  const reach =
    max([contrasts, ...(attributions ?? [])], (row) => max(Array.from(row, Math.abs))) || 1;
  const showChange = attributions && sides.length === 2;
  const order =
    sides.length === 2
      ? `whose ${attributions ? "attributions" : "values"} differ most`
      : "that weigh most";
  return (
    <>
      <div class="xw-scroll">
        <table aria-label="Inspector" style={{ "--xw-accent": colour }}>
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
                      <ValueCell text={featureValue(row[feature]!, levels)} />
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
