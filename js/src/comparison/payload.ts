/** What Python sends. The types mirror `overview.py` and `blocks.py` in `_widgets/comparison/`. */

import type { Column, Numbers, PictureShape, Plane, Score, Surface } from "../shared/payload";

export interface Traits {
  r: number;
  lam: number;
  explainer: string;
  score: string;
  shown: string[];
  centred: boolean;
  presenting: boolean;
}

/** An explainer, or with a null slot the models' own output. */
export interface Series {
  name: string;
  title: string;
  slot: number | null;
  unit: string | null;
}

export interface Model {
  name: string;
  plane: number;
  whyNoRank: string;
  outcome: Column | null;
  surface: Surface | null;
  /** By series, then axis, then position in the plane's `arrowRows`. */
  arrows: (Float32Array[] | null)[];
  /** By series: why it has no results, if it was tried. */
  skipped: (string | null)[];
}

export interface Gallery {
  shape: PictureShape;
  rows: Uint32Array;
  originals: Uint8Array[];
  copies: { model: number; pixels: Uint8Array[]; psnr: Float64Array }[];
}

export interface Overview {
  explained: string | null;
  facts: string[];
  neighbourhood: {
    introduction: string;
    /** What breaks λ: a "pair" or a "row". */
    counted: string;
    /** Whether both ends of a pair are rows, and so can be joined by a line. */
    joinsRows: boolean;
    /** Whether each new radius runs the explainers again. */
    costly: boolean;
  };
  scores: Score[];
  /** Whether distances between explanations are in each explainer's own unit. */
  hasUnit: boolean;
  notes: string[];
  series: Series[];
  planes: Plane[];
  models: Model[];
  /** By model. Only autoencoders have a PSNR. */
  ranks: {
    stable_rank: Float64Array;
    stable_rank_centred: Float64Array;
    lipschitz_lower: Float64Array;
    lipschitz_upper: Float64Array;
    psnr?: Float64Array;
  };
  /** By number of models: the size of correlation that chance reaches one time in twenty. */
  beyondChance: Float64Array;
  galleries: Gallery[];
  /** The λ values that the curves are drawn through. */
  plotted: Float64Array;
  median: number | null;
}

/** One explainer of one model. Every list is by radius. */
export interface Result {
  pairs: Numbers;
  /** Then by λ: the near pairs whose ratio is at most that. */
  within: Numbers[];
  /** By key: those that do not depend on λ. */
  scores: Record<string, Float64Array>;
  /** Then by ratio, largest first. */
  worst: { i: Numbers[]; j: Numbers[] };
}

export interface Block {
  radii: Float64Array;
  lams: Float64Array;
  /** By series, then model. */
  results: (Result | null)[][];
  /** By series, plain or centred rank, score, radius, and for astuteness λ. */
  correlations: Record<string, Float32Array[]>[][];
}

/** One explainer's top reasons under a model, against those under the first. */
interface Shift {
  rows: number;
  same: number;
  /** The sum over the rows of the share of reasons that each keeps. */
  kept: number;
  changed: string[];
  /** Where reasons or decisions moved, the worst first. */
  regions: string[];
  /** Why no regions could be sought. */
  obstacle: string;
}

export interface Parts {
  overview: Overview;
  block: Block;
  agreement: { k: number; models: (Shift | null)[][] };
  problem: string;
}
