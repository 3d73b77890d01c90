/** Which rows the inspector shows. */

import { greatest } from "d3-array";
import { type Pair, pairPosition, type Slice } from "../../state/lookup";
import type { Dots } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";

/** The listed pair that a selection points to: that very pair, or the worst that touches it. */
export function shownPair(worst: Pair[], selection: number[]): Pair | undefined {
  if (selection.length === 0) return worst[0];
  const chosen = new Set(selection);
  return worst.find(({ i, j }) =>
    chosen.size === 2 ? chosen.has(i) && chosen.has(j) : chosen.has(i) || chosen.has(j),
  );
}

export function mostSensitive(slice: Slice, rows: number[]): number {
  const levels = slice.levels.lle;
  const chosen = new Set(rows);
  // Levels are coarse, so the list of worst pairs decides where it can.
  const listed = slice.worst.find(({ i, j }) => chosen.has(i) || chosen.has(j));
  if (listed) return chosen.has(listed.i) ? listed.i : listed.j;
  return rows.reduce((a, b) => (levels[b]! > levels[a]! ? b : a));
}

/** A pair of the explainer in focus, on a saved page that is small enough to hold them all. */
function pairOnPage(store: Store, i: number, j: number): Pair | undefined {
  const dots = store.part<Dots>("dots").value;
  if (dots?.rows !== store.overview.value!.rows) return undefined;
  const position = pairPosition(dots.rows, i, j);
  const distance = dots.distances[position]!;
  const changes = dots.changes[dots.names.indexOf(store.activeSeries.value.name)]!;
  return { i, j, distance, ratio: changes[position]! / distance };
}

function knownPair(store: Store, selection: number[]): Pair | undefined {
  const { slice } = store.active.value;
  const listed = shownPair(slice.worst, selection);
  if (listed || selection.length === 0) return listed;
  if (selection.length === 2) return pairOnPage(store, selection[0]!, selection[1]!);
  if (!store.part("dots").value) return undefined;
  const row = mostSensitive(slice, selection);
  const pairs = store.knownNeighbours(row)?.flatMap((other) => pairOnPage(store, row, other) ?? []);
  return greatest(pairs ?? [], ({ ratio }) => ratio);
}

export interface Subject {
  /** One row or two; none when there is neither a selection nor a near pair. */
  rows: number[];
  reason: string;
  /** Set when the two rows' distance and ratio need no question. */
  listed?: Pair;
}

export function useSubject(store: Store): Subject {
  const { series, slice } = store.active.value;
  const selection = store.selection.value;
  const listed = knownPair(store, selection);
  const needsPartner = !listed && selection.length !== 0 && selection.length !== 2;
  const row = needsPartner ? mostSensitive(slice, selection) : -1;
  const question =
    slice.levels.lle[row] && !store.sampled.value
      ? { row, r: slice.radius, name: series.name }
      : null;
  const { answer, error } = useAnswer(store, "partner", question);

  const first = selection[0];
  if (selection.length === 2) return { rows: selection, reason: "The two selected rows", listed };
  if (listed) {
    const rows = listed.j === first ? [listed.j, listed.i] : [listed.i, listed.j];
    if (selection.length === 1)
      return { rows, reason: "The selected row and its worst neighbour", listed };
    return {
      rows,
      reason: `The worst pair${first === undefined ? "" : " that holds a selected row"}`,
      listed,
    };
  }
  if (!needsPartner) return { rows: [], reason: "Two rows side by side" };
  const subject =
    selection.length === 1 ? "The selected row" : "One of the most sensitive selected rows";
  if (typeof answer?.row === "number")
    return { rows: [row, answer.row], reason: `${subject} and its worst neighbour` };
  if (!question) return { rows: [row], reason: `${subject}, which has no neighbour within r` };
  return {
    rows: [row],
    reason: `${subject} (${error ? "its worst neighbour needs Python" : "asking Python for its worst neighbour"})`,
  };
}
