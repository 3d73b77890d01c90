/** The sentence that each tab opens with. */

import { extent } from "d3-array";
import { brief, count, counted } from "../../shared/draw/format";
import { type Results, rowsOf } from "../checks/results";
import type { Store } from "../state/store";
import { awaitedVerdict, verdictAt } from "./verdict";

function right(store: Store) {
  return verdictAt(store)?.sentences[0] ?? awaitedVerdict(store);
}

function rows(store: Store) {
  const reading = store.active.value;
  const [breaking, [worst]] = [store.breaking(reading), reading.slice.worst];
  if (breaking === undefined || !worst) return "There is no near pair to show at this radius.";
  const [one, other] = [worst.i, worst.j].map(store.rowName);
  const where = worst.i === worst.j ? `is at row ${one}` : `joins rows ${one} and ${other}`;
  if (breaking === 0)
    return `With ${reading.series.title}, no ${store.words.value.near} breaks λ; the closest ${where}. Lower λ to see more.`;
  const all = counted(reading.slice.pairs, store.words.value.near);
  return `With ${reading.series.title}, ${count(breaking)} of ${all} ${breaking === 1 ? "breaks" : "break"} λ; the worst ${where}.`;
}

function steady(store: Store) {
  const sentences = verdictAt(store)?.sentences;
  return sentences?.[store.judged.value ? 2 : 1] ?? awaitedVerdict(store);
}

function theory(store: Store) {
  const outcome = store.part<{ result?: Results["guarantees"]; note?: string }>(
    "check:guarantees",
  ).value;
  if (!outcome?.result)
    return outcome?.note ?? "The theorems' promises are being checked on the pairs.";
  const own = rowsOf(outcome.result.table).filter(({ alpha }) => alpha === store.view.get("alpha"));
  const broken = own.filter(({ held }) => !held).length;
  if (broken > 0) return `${broken} of ${counted(own.length, "promise")} failed on these pairs.`;
  const slack = extent(
    own.filter((row) => Number.isFinite(row.slack)),
    (row) => row.slack,
  );
  if (slack[0] === undefined) return "Every promise held: the explanations do not change at all.";
  const times = [...new Set(slack.map((one) => brief(one, 2)))].join(" to ");
  return `Every promise held, with a λ ${times} times the one needed${slack[0] > 10 ? ", so it says little" : ""}.`;
}

/** By a panel that the tab holds. */
const BY_PANEL: Record<string, (store: Store) => string> = {
  correctness: right,
  inspector: rows,
  breakdown: steady,
  guarantees: theory,
};

export function Conclusion({ store, tab }: { store: Store; tab: string }) {
  const lead = Object.keys(BY_PANEL).find((name) => store.about(name)!.tab === tab)!;
  return <p class="xw-conclusion">{BY_PANEL[lead]!({ ...store, ...store.paced })}</p>;
}
