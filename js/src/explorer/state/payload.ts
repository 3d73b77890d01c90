/** What Python sends. Each type mirrors a function in `_widgets/payloads/`. */

import type { Column, PictureShape, Surface } from "../../shared/payload";

export interface Overview {
  rows: number;
  explained: string | null;
  facts: string[];
  /** Set when rows are compared with points sampled around them. `live` if more can be. */
  sampled: { points: number; live: boolean } | null;
  rowLabels: string[] | null;
  features: { title: string; levels: string[] | null }[];
  /** Axes that are not features, such as principal components. */
  projections: Column[];
  /** What is known of each row. The first is the model's prediction, if there is a model. */
  outcomes: Column[];
  explainedOutput: Float32Array | null;
  surface: Surface | null;
  picture: PictureShape | null;
  thumbnails: { shape: PictureShape; rows: Uint32Array; pixels: Uint8Array[] } | null;
  /** By feature, then row. Like `pictures`, sent ahead only for small studies. */
  columns: Float64Array[] | null;
  pictures: Uint8Array[] | null;
}

/** Near pairs whose ratio is at most λ, by radius and then λ. */
export interface Counts {
  radii: Float64Array;
  lams: Float64Array;
  within: (Uint32Array | Float64Array)[];
  /** The sum of those ratios. */
  sums: Float64Array[];
}

export type ScoreName = "normalised" | "meanRatio" | "maxRatio" | "locality" | "meanLle" | "meanAs";
export type RowMeasure = "lle" | "as";

/** The ends of 95% intervals: all the low ones, then all the high ones. */
export type Ends = [Float64Array, Float64Array];

/** What draws the curves at several radii, and the scores that do not depend on λ. */
export interface Curves {
  counts: Counts;
  pairs: Float64Array;
  scores: Record<ScoreName, Float64Array>;
}

/** A made-up explanation to hold the others against. */
export interface Control {
  kind: "noise" | "identity";
  grid: Curves;
}

/** One explainer's results at several radii. */
export interface Grid extends Curves {
  rowsCounted: Uint32Array;
  intervals: Record<"locality" | "meanRatio", Ends>;
  /** By radius: how many pairs the published score hangs on, and the row they share, or -1. */
  outliers: { pairs: number[]; row: number[]; scoreWithout: Float64Array };
  /** By radius, then row: 0 for no neighbour, else a log scale on which `levelRange` is 1..255. */
  levels: Record<RowMeasure, Uint8Array[]>;
  levelRange: [number, number];
  /** Largest ratio first. Complete for the first `kept` pairs at every radius. */
  worst: {
    kept: number;
    i: Uint32Array;
    j: Uint32Array;
    distance: Float64Array;
    ratio: Float64Array;
    firstStop: Uint8Array;
    /** False for sampled points, which belong to their own radius alone. */
    cumulative: boolean;
  };
}

/** Attributions summed over channels: a pixel's value is `pixels / 127 * peak`. */
export interface HeatMaps {
  pixels: Int8Array[];
  peaks: Float32Array;
}

export interface Series {
  name: string;
  title: string;
  /** Position in the palette; null for the model's own output. */
  slot: number | null;
  unit: string | null;
  detail: string;
  lamRange: [number, number] | null;
  grid: Grid;
  projections: Float32Array[];
  columns: Float32Array[] | null;
  heatMaps: HeatMaps | null;
}

/** One explainer's results at the values that were typed in or set from Python. */
export interface Typed {
  grid: Grid | null;
  counts: Counts | null;
}

export interface Stops {
  radii: Float64Array;
  lams: Float64Array;
  median: number;
  smallest: number | null;
  distinctPairs: number;
  duplicatePairs: number;
}

/** For each pair, in the order of scipy's `pdist`, the first radius at which it is near. */
export interface Neighbours {
  radii: Float64Array;
  firstStop: Uint8Array;
}

export interface Status {
  state: "running" | "done" | "cancelled" | "failed";
  /** Changes when the header's menus turn to another study. */
  study: number;
  panels: string[];
  tabs: string[];
  /** The series that have been sent, in order. */
  names: string[];
  waiting: string[];
  /** A sentence for each explainer that has no results. */
  skipped: string[];
  notes: string[];
  error: string | null;
}

export interface Verdict {
  ranking: string[][];
  setAside: string[];
  sentences: string[];
}

export interface Verdicts {
  radii: Float64Array;
  verdicts: Verdict[];
  error?: string;
}

/** Intervals at one radius, for each of `names` and then each of `lams`. */
export interface Intervals {
  r: number;
  lams: Float64Array;
  names: string[];
  bands: Record<"astuteness" | "area", Ends>[];
}

export interface Choices {
  menus: { option: string; title: string; items: string[]; chosen: number }[];
  /** The page still shows the last study. */
  changing: boolean;
}

/** Each pair's distance, and the change in each of `names`, in the order of scipy's `pdist`. */
export interface Dots {
  names: string[];
  /** How many rows the pairs come from: a sample, if fewer than the study has. */
  rows: number;
  distances: Float32Array;
  changes: Float32Array[];
}

/** A row and its worst sampled point, in the form of two rows. */
export interface SampledPoint extends Partial<Values>, Partial<Pictures> {
  distance: number;
  ratio: number;
  outcomes: { predicted: number | null; output: number };
}

export interface Values {
  values: ArrayLike<number>[];
  /** By explainer, row and feature. */
  attributions: ArrayLike<number>[][];
}

export interface Pictures {
  pictures: Uint8Array[];
  heatMaps: HeatMaps[];
}

export interface Progress {
  label: string;
  fraction: number;
}

/** Detail on request: what each question takes, and what comes back. In the order of `names`. */
export interface Questions {
  neighbours: [{ row: number; r: number }, { rows: Uint32Array }];
  partner: [{ row: number; r: number; name: string }, { row: number | null }];
  pair: [{ i: number; j: number; names: string[] }, { distance: number; ratios: Float64Array }];
  column: [{ feature: number; names: string[] }, { values: Float64Array; arrows: Float32Array[] }];
  values: [{ rows: number[]; names: string[] }, Values];
  pictures: [{ rows: number[]; names: string[] }, Pictures];
  point: [{ row: number; r: number; name: string }, SampledPoint];
  dots: [{ name: string; r: number | null }, Dots];
  export: [{ format: string }, { name: string; bytes: Uint8Array<ArrayBuffer> }];
}

export type Question<Kind extends keyof Questions = keyof Questions> = {
  kind: Kind;
} & Questions[Kind][0];
