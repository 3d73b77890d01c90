/** What `payloads/features.py` sends, and how a panel gets it. */

import type { Numbers } from "../../shared/payload";
import type { PanelProps } from "../panels/about";
import type { Questions, Series } from "../state/payload";
import type { Store } from "../state/store";
import { useAnswer } from "../state/use-answer";

export type FeatureProps = PanelProps & { series: Series };

/** The part "features". */
export interface Offer {
  /** The panels that do not suit these rows. */
  leftOut: string[];
  /** What can be edited. Those of a group share one feature. */
  columns: { title: string; feature: number; levels: string[] | null; isTime: boolean }[];
  hasModel: boolean;
}

/** Three arrays: the sizes, and the low and high ends of their intervals. */
export type Ends = Float64Array[];

export interface Importance {
  features: number[];
  titles: string[];
  ends: Ends;
  ranks: string[];
  of: number;
  axis: string;
  measure: string;
  conclusion: string;
  coverage: string;
  /** Set if the explainer rests on rows unlike any real ones. */
  caution: string;
}

export interface Scatter {
  title: string;
  values: Float64Array;
  levels: string[] | null;
  attributions: Float32Array;
  trend: Float64Array[];
  summary: string;
  /** For a column of them, what stands at the values 0, 1, and so on. */
  dates: string[] | null;
}

export interface Shades {
  title: string;
  codes: Uint8Array;
  labels: string[];
  /** The labels after these are grey. */
  coloured: number;
  ordered: boolean;
}

export interface Interactions {
  pairs: number[][];
  ends: Ends;
  /** By feature: the one that it interacts with most. */
  partners: (number | null)[];
  note: string;
}

interface Waterfalls {
  outputs: Float64Array | null;
  /** What makes attributions compare across features. */
  weights: Float64Array;
  addsUp: boolean;
}

/** A number, a category's code, a date as text, or null for a missing one. */
export type Value = number | string | null;

export interface Row extends Waterfalls {
  /** By column. A saved page has no dates, and only the first column of a group. */
  values: (Value | undefined)[];
  attributions: Numbers;
  /** Half the width of each 95% interval. */
  margins: Numbers | null;
}

export type Change = [column: number, value: Value];

declare module "../state/payload" {
  interface Questions {
    importance: [{ name: string }, Importance];
    /** The selected rows, and the rest if there are any. */
    selected: [{ name: string; rows: number[] }, { sides: Ends[] }];
    dependence: [{ name: string; feature: number }, Scatter];
    shades: [{ name: string; feature: number; partner: number }, Shades];
    interactions: [{ name: string }, Interactions];
    row: [{ name: string; row: number }, Row];
    what_if: [
      { name: string; row: number; changes: Change[] },
      { attributions: Float64Array; output: number; doubt: string },
    ];
  }
}

/** The part "kept features" of a saved page. A key is a question's kind and values. */
export interface Kept {
  answers: { key: string; answer: Importance | Scatter | Shades | Interactions }[];
  rows: (Waterfalls & { name: string })[];
}

/** Ask Python, unless the page holds the answer. */
export function useKnown<Kind extends keyof Questions>(
  store: Store,
  kind: Kind,
  details: Questions[Kind][0] | null,
): { answer?: Questions[Kind][1]; error?: string } {
  const wanted = details && [kind, ...Object.values(details)].join(" ");
  const kept = store.part<Kept>("kept features").value?.answers.find(({ key }) => key === wanted);
  const asked = useAnswer(store, kind, kept ? null : details);
  return kept ? { answer: kept.answer as Questions[Kind][1] } : asked;
}

export const offerOf = (store: Store) => store.part<Offer>("features").value!;

/** The explainer in focus. The model's own output has no features, so another stands in. */
export function explainerOf(store: Store): Series | undefined {
  const active = store.activeSeries.value;
  return active.slot === null ? store.explainers.value[0] : active;
}

export function suits(store: Store, panel: string): boolean {
  const [own, { waiting }] = [
    store.about(panel)!.tab === store.about("importance")!.tab,
    store.status.value!,
  ];
  const explained = store.explainers.value.length + waiting.length > 0;
  return !own || (explained && !offerOf(store).leftOut.includes(panel));
}

export function useInteractions(store: Store, { name }: Series) {
  return useKnown(store, "interactions", offerOf(store).hasModel ? { name } : null);
}
