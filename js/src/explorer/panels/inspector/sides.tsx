/** What the inspector sets side by side, whatever the kind of input. */

import type { ComponentChildren } from "preact";
import type { Block, Rows, SampledPoint, Series } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { Outcomes } from "../outcomes";
import type { Difference, Differences, Graph, Tokens } from "./payload";

export interface Side {
  name: string;
  card: ComponentChildren;
  values: Block["flat"];
  drawing: Tokens | Graph | undefined;
  /** One for each of the view's explainers, in the unit that it is inspected in. */
  attributions: { values: number[]; margins: number[] | undefined }[];
}

/** What the view of each kind of input is given. */
export interface ViewProps {
  store: Store;
  sides: Side[];
  explainers: Series[];
  focus: Series;
  search: string;
  /** Of two texts or graphs, once Python has paired their parts. */
  difference: Difference | null | undefined;
}

const rowOf = ({ flat, width }: Block, row: number) =>
  flat.subarray(row * width, (row + 1) * width);

function attributionsOf(block: Block, row: number, { inspected }: Series) {
  const step = block.peaks ? block.peaks[row]! / 127 : 1;
  const scaled = (flat: Block["flat"]) =>
    Array.from(
      rowOf({ ...block, flat }, row),
      (value, k) => value * step * (inspected?.weights?.[k] ?? 1),
    );
  return { values: scaled(block.flat), margins: block.margins ? scaled(block.margins) : undefined };
}

function wordsOf(places: Block["flat"], entries: string[]): Tokens {
  const labels = Array.from(places.filter(Boolean), (place) => entries[place - 1]!);
  return { labels, features: labels.map((_, k) => k), heading: [], passages: false };
}

/** A saved page has those of its worst pairs. */
export function useDifference(store: Store, rows: number[], point?: SampledPoint | null) {
  const paired = ["text", "graph"].includes(store.overview.value!.kind) && rows.length === 2;
  const kept = store.part<Differences>("differences").value?.[rows.join()];
  const { answer } = useAnswer(store, "difference", paired && !kept ? { rows } : null);
  return point?.difference ?? kept ?? answer?.difference;
}

/** `sides` makes them, and is undefined until Python has sent them. A point comes with its row. */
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
      drawing:
        from.values.drawings?.[at] ??
        (overview.entries ? wordsOf(rowOf(from.values, at), overview.entries) : undefined),
      attributions: from.attributions.map((block, k) => attributionsOf(block, at, explainers[k]!)),
    };
  };
  const source = point ?? ahead ?? answer;
  const ends = point ? [...rows, point] : rows;
  const sides = source && (() => ends.map((of, place) => side(source, of, place)));
  return { sides, explainers, error };
}
