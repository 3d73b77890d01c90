/** Which rows the inspector shows. */

import { greatest } from "d3-array";
import { type Pair, pairPosition, type Slice } from "../../state/lookup";
import type { Dots, KeptPair, SampledPoint } from "../../state/payload";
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

/** The listed pair of the selected row and the copy that was clicked, if one was. */
export function clickedCopy(store: Store): Pair | undefined {
  const [row, change] = store.view.get("copy") ?? [];
  if (store.selection.value.join() !== String(row)) return undefined;
  return store.active.value.slice.worst.find(({ i, partner }) => i === row && partner === change);
}

function mostSensitive(slice: Slice, rows: number[]): number {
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
  if (dots?.among !== store.overview.value!.rows) return undefined;
  const position = pairPosition(dots.among, i, j);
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

interface Subject {
  /** One row or two; none when there is neither a selection nor a near pair. */
  rows: number[];
  /** The other end of the pair, where that is no row. */
  point?: SampledPoint | null;
  reason?: string;
  /** The pair's distance and ratio; empty while they are on their way. */
  measures?: ArrayLike<number>;
  /** What to say in place of the row, while Python works on its partner. */
  awaited?: string;
  error?: string;
}

export function useSubject(store: Store): Subject {
  const { series, slice } = store.active.value;
  const selection = store.selection.value;
  const { joinsRows, words, drawn } = store.overview.value!;
  const listed = joinsRows ? knownPair(store, selection) : undefined;
  const two = joinsRows && selection.length === 2;
  const [first, second] = selection;
  const row =
    first === undefined ? slice.worst[0]?.i : two ? first : mostSensitive(slice, selection);
  const asks = !listed && row !== undefined && (two || !!drawn || slice.levels.lle[row]! > 0);
  const clicked = clickedCopy(store);
  const copy = clicked === shownPair(slice.worst, selection) ? undefined : clicked?.partner;
  const ends = two ? { other: second!, r: 0 } : { other: null, r: slice.radius, copy };
  const kept = store
    .part<KeptPair[]>("kept pairs")
    .value?.find(
      ({ question }) =>
        question.name === series.name &&
        question.row === row &&
        question.r === ends.r &&
        question.copy === copy,
    );
  const asked = useAnswer(
    store,
    "pair",
    asks && !kept ? { name: series.name, row, ...ends } : null,
  );
  const [answer, error] = [kept?.answer ?? asked.answer, asked.error];
  const measures = listed ? [listed.distance, listed.ratio] : (answer?.measures ?? undefined);

  if (two)
    return {
      rows: selection,
      reason: "The two selected rows",
      measures: error ? undefined : (measures ?? []),
    };
  if (row === undefined) return { rows: [] };
  const subject = ["The worst row", "The selected row"][selection.length] ?? words.chosen;
  const reason = `${subject} and its ${copy ? `copy after ${copy}` : words.partner}`;
  if (listed) {
    const rows = listed.j === first ? [listed.j, listed.i] : [listed.i, listed.j];
    const worst = `The worst pair${first === undefined ? "" : " that holds a selected row"}`;
    return { rows, reason: selection.length === 1 ? reason : worst, measures };
  }
  if (answer?.measures) {
    const { other, point } = answer;
    return { rows: other === null ? [row] : [row, other], point, reason, measures };
  }
  if (!asks || (drawn && answer))
    return { rows: [row], reason: `${subject}, which has no neighbour within r` };
  if (words.awaited && store.live.value && !answer)
    return { rows: [row], reason, awaited: words.awaited, error };
  if (clicked && copy)
    return {
      rows: [row],
      reason: error ? `${reason}, which needs Python to be shown` : reason,
      measures: [clicked.distance, clicked.ratio],
    };
  const lack = answer || error ? words.unknown : ` (asking Python for its ${words.partner})`;
  return { rows: [row], reason: subject + lack };
}
