/** Which rows the inspector shows. */

import type { Pair } from "../../state/lookup";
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

export interface Subject {
  /** One row or two; none when there is neither a selection nor a near pair. */
  rows: number[];
  reason: string;
  /** Set when the two rows are on the list of worst pairs. */
  listed?: Pair;
}

export function useSubject(store: Store): Subject {
  const { series, slice } = store.active.value;
  const selection = store.selection.value;
  const listed = shownPair(slice.worst, selection);
  const needsPartner = !listed && selection.length !== 0 && selection.length !== 2;
  const levels = slice.levels.lle;
  const row = needsPartner ? selection.reduce((a, b) => (levels[b]! > levels[a]! ? b : a)) : -1;
  const question = levels[row] ? { row, r: slice.radius, name: series.name } : null;
  const { answer, error } = useAnswer(store.host, "partner", question);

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
    reason: `${subject} (${error ?? "asking Python for its worst neighbour"})`,
  };
}
