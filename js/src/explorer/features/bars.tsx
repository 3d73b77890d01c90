/** Importance and interactions: lists of bars with intervals, whose lines choose the feature. */

import { max } from "d3-array";
import { brief, count, counted } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { Empty, Panel } from "../../shared/ui/controls";
import { Fetched } from "../../shared/ui/fetched";
import type { Store } from "../state/store";
import { type Ends, type FeatureProps, offerOf, useInteractions, useKnown } from "./payload";

interface Line {
  title: string;
  hint?: string;
  rank?: string;
  active: boolean;
  choose?: () => void;
}

/** Three digits, however large the number. */
export const rounded = (value: number) => brief(Number(value.toPrecision(3)));

function Bars(props: { label: string; lines: Line[]; sides: Ends[]; slot: number | null }) {
  const { label, lines, sides, slot } = props;
  const top = max(sides.flat(), (ends) => max(ends.filter(Number.isFinite))) || 1;
  const share = (value: number) => `${(100 * value) / top}%`;
  const ranked = lines[0]?.rank !== undefined;
  return (
    <table class="xw-sizes" style={{ "--xw-accent": seriesColour(useTheme(), slot) }}>
      <thead>
        <tr>
          {ranked && <th scope="col">Rank</th>}
          <th scope="col">{ranked ? "Feature" : "Pair"}</th>
          <th scope="col" colSpan={2}>
            {label}
          </th>
        </tr>
      </thead>
      <tbody>
        {lines.map(({ title, hint, rank, active, choose }, k) => (
          <tr key={k} data-active={active} onClick={choose}>
            {ranked && <td data-tied={rank!.includes("–")}>{rank}</td>}
            <th scope="row" title={hint ?? title}>
              {choose ? <button type="button">{title}</button> : title}
            </th>
            <td class="xw-size-bars">
              {sides.map(([sizes, lows, highs], side) => {
                const [low, high] = [lows![k]!, highs![k]!];
                return (
                  <div key={side} title={`${rounded(low)} to ${rounded(high)}`}>
                    <span style={{ width: share(sizes![k]!) }} />
                    {high < Infinity && (
                      <span
                        class="xw-interval"
                        style={{ left: share(low), width: share(high - low) }}
                      />
                    )}
                  </div>
                );
              })}
            </td>
            <td>{rounded(sides[0]![0]![k]!)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function membersOf(store: Store, feature: number) {
  const own = offerOf(store).columns.filter((column) => column.feature === feature);
  return own.length > 1 ? own.map(({ title }) => title).join(", ") : undefined;
}

export function ImportanceBars({ store, about, series: { name, slot } }: FeatureProps) {
  const { answer, error } = useKnown(store, "importance", { name });
  const rows = store.selection.value;
  const selected = useKnown(store, "selected", rows.length > 0 ? { name, rows } : null);
  const chosen = store.view.get("split") ?? answer?.features[0];
  const isTable = offerOf(store).columns.length > 0;
  const lines = answer?.features.map((feature, k) => ({
    title: answer.titles[k]!,
    hint: membersOf(store, feature),
    rank: answer.ranks[k],
    active: isTable && feature === chosen,
    choose: isTable ? () => store.view.set({ split: feature }) : undefined,
  }));
  const groups = lines?.filter(({ hint, title }) => hint && hint.replace(", ", " + ") !== title);
  return (
    <Panel {...about}>
      <Fetched waiting="Ranking the features…" error={error}>
        {answer && lines && (
          <>
            <Bars
              {...{ lines, slot }}
              label={answer.measure}
              sides={selected.answer?.sides ?? [answer.ends]}
            />
            <p class="xw-caption">
              {selected.answer && (
                <b>The {counted(rows.length, "selected row")} in colour, the rest in grey. </b>
              )}
              {selected.error && <b>To compare the selection: {selected.error} </b>}
              {lines.length < answer.of && `Top ${lines.length} of ${count(answer.of)}. `}
              {selected.answer ? "Lines are 95% intervals." : answer.coverage}
            </p>
            {groups!.map(({ title, hint }) => (
              <p key={title} class="xw-small">
                <b>{title}:</b> {hint}
              </p>
            ))}
          </>
        )}
      </Fetched>
    </Panel>
  );
}

export function InteractionBars({ store, about, series }: FeatureProps) {
  const { answer, error } = useInteractions(store, series);
  const { features } = store.overview.value!;
  const chosen = store.view.get("split");
  const lines = answer?.pairs.map((pair) => {
    // Choose the one of the two that the other will colour.
    const [first, second] = pair as [number, number];
    const swap = answer.partners[first] !== second && answer.partners[second] === first;
    return {
      title: pair.map((feature) => features[feature]!.title).join(" × "),
      active: chosen !== null && pair.includes(chosen),
      choose: () => store.view.set({ split: swap ? second : first }),
    };
  });
  const lack = offerOf(store).hasModel ? error : "This needs the model, which the study lacks";
  return (
    <Panel {...about}>
      <Fetched waiting="Trying pairs of features on the model…" error={lack}>
        {answer &&
          (lines?.length ? (
            <>
              <Bars
                {...{ lines, slot: series.slot }}
                label="Mean size of the joint effect"
                sides={[answer.ends]}
              />
              <p class="xw-caption">{answer.note}</p>
            </>
          ) : (
            <Empty>{answer.note}</Empty>
          ))}
      </Fetched>
    </Panel>
  );
}
