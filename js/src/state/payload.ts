/** What Python sends. Each type mirrors a function in `_widgets/payloads/`. */

export type Numbers = Float32Array | Float64Array | Uint32Array | Uint16Array | Uint8Array;

/** One value for each row. With `levels`, the values are positions in that list. */
export interface Column {
  title: string;
  values: Numbers;
  levels: string[] | null;
}

export interface PictureShape {
  height: number;
  width: number;
  channels: number;
}

export interface Surface {
  x: [number, number];
  y: [number, number];
  /** Margin of the predicted class, or the output itself, scaled to 0..1. Bottom row first. */
  strength: Float32Array[];
  classes: Uint16Array[] | null;
}

export interface Overview {
  rows: number;
  explained: string | null;
  facts: string[];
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
}

export type ScoreName = "normalised" | "meanRatio" | "maxRatio" | "locality" | "meanLle" | "meanAs";
export type RowMeasure = "lle" | "as";

/** One explainer's results at several radii. */
export interface Grid {
  counts: Counts;
  pairs: Float64Array;
  rowsCounted: Uint32Array;
  scores: Record<ScoreName, Float64Array>;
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
  smallest: number;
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
  panels: string[];
  /** The series that have been sent, in order. */
  names: string[];
  waiting: string[];
  /** A sentence for each explainer that has no results. */
  skipped: string[];
  notes: string[];
  error: string | null;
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
  values: [
    { rows: number[]; names: string[] },
    { values: Float64Array[]; attributions: Float32Array[][] },
  ];
  pictures: [{ rows: number[]; names: string[] }, { pictures: Uint8Array[]; heatMaps: HeatMaps[] }];
}

export type Question<Kind extends keyof Questions = keyof Questions> = {
  kind: Kind;
} & Questions[Kind][0];
