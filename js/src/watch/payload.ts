/** What Python sends. The types mirror `payloads.py` and `widget.py` in `_widgets/watch/`. */

import type { Column, Plane, Surface } from "../shared/payload";

export interface Traits {
  r: number | null;
  lam: number | null;
  shown_step: number | null;
  explainer: string | null;
  presenting: boolean;
}

export interface Overview {
  series: { name: string; title: string; slot: number }[];
  /** By run. */
  planes: Plane[];
  median: number;
  radii: Float64Array;
  /** The first is 0. */
  lams: Float64Array;
}

export interface Timeline {
  /** Each kept step is the part `frame:SLOT`. */
  runs: { name: string; slots: number[] }[];
  facts: string[];
  notes: string[];
}

export interface Named {
  names: string[];
  values: Float64Array;
}

/** One explainer at one step. The counts are by radius. */
export interface Result {
  name: string;
  /** The change under a nudge, and the explanations' stable rank. */
  scores: Float64Array;
  arrows: Float32Array[];
  pairs: Uint32Array;
  /** Near pairs whose ratio is 0. */
  unchanged: Uint32Array;
  /** Then by λ, from the stop `first`: near pairs within it. Beyond either end the count is flat. */
  within: Uint32Array[];
  first: number;
  worst: { i: Uint16Array[]; j: Uint16Array[] };
}

export interface Frame {
  step: number;
  /** Why there are no results. */
  problem: string;
  numbers: Named;
  layers: Named;
  /** The last hidden layer's stable rank, and the lower and upper bounds on L. */
  network: Float64Array;
  outcome: Column | null;
  surface: Surface | null;
  results: Result[];
}
