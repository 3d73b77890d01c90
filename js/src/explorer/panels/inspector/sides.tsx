/** What the inspector sets side by side, whatever the kind of input. */

import type { ComponentChildren } from "preact";
import type { Block, Rows, SampledPoint, Series } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { Outcomes } from "../outcomes";

export interface Side {
  name: string;
  card: ComponentChildren;
  values: Block["flat"];
  /** One for each of the view's explainers. */
  attributions: { values: Block["flat"]; peak: number }[];
}

/** What the view of each kind of input is given. */
export interface ViewProps {
  store: Store;
  sides: Side[];
  explainers: Series[];
  focus: Series;
  search: string;
}

const rowOf = ({ flat, width }: Block, row: number) =>
  flat.subarray(row * width, (row + 1) * width);

/** The sides are undefined until Python has sent them. A point comes with its row. */
export function useSides(store: Store, rows: number[], point?: SampledPoint | null) {
  const overview = store.overview.value!;
  const explainers = store.explainers.value.filter(
    (one) => !point || one === store.activeSeries.value,
  );
  const ahead = overview.values && {
    values: overview.values,
    attributions: explainers.map(({ attributions }) => attributions!),
  };
  const question = { rows, names: explainers.map(({ name }) => name) };
  const known = point || ahead || rows.length === 0;
  const { answer, error } = useAnswer(store, "rows", known ? null : question);
  const side = (from: Rows, of: number | SampledPoint, place: number): Side => {
    const name = typeof of === "number" ? `Row ${store.rowName(of)}` : of.name;
    const at = from === ahead ? rows[place]! : place;
    return {
      name,
      card: (
        <div class="xw-row-card">
          <b>{name}</b>
          <Outcomes overview={overview} of={of} />
        </div>
      ),
      values: rowOf(from.values, at),
      attributions: from.attributions.map((block) => ({
        values: rowOf(block, at),
        peak: block.peaks?.[at] ?? 1,
      })),
    };
  };
  const source = point ?? ahead ?? answer;
  const ends = point ? [...rows, point] : rows;
  return { sides: source && ends.map((of, place) => side(source, of, place)), explainers, error };
}
