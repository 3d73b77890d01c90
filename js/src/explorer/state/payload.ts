/** What Python sends. Each type mirrors a function in `_widgets/explorer/payloads/`. */

import type { Column, PictureShape, Score, Surface } from "../../shared/payload";

/** An entry of `_views/panels.py`. */
export interface PanelEntry {
  name: string;
  title: string;
  help: string;
  tab: string | null;
  checks: string[];
  folded: boolean;
}

type Word = "protocol" | "counted" | "near" | "rows" | "extent" | "basis" | "dot" | "breaks";
type InspectorWord = "chosen" | "partner" | "unknown" | "awaited";

/** Rows of `width` values, one after another. With `peaks`, 127 stands for a row's peak. */
export interface Block {
  flat: Float64Array | Float32Array | Uint32Array | Uint8Array | Int8Array;
  width: number;
  peaks: Float64Array | null;
}

export interface Overview {
  /** The kind of input. */
  kind: string;
  rows: number;
  /** If only some rows are drawn, those. Levels and arrows are then zero for the others. */
  drawn: Uint32Array | null;
  /** Rows times features. */
  size: number;
  explained: string | null;
  facts: string[];
  /** What an axis calls the distance between two explanations. */
  change: string;
  /** The neighbourhood's `Words`. */
  words: Record<Word | InspectorWord, string>;
  /** Whether correctness can be checked, or was before the study was saved. */
  checkable: boolean;
  /** Whether both ends of each pair are rows. */
  joinsRows: boolean;
  panels: PanelEntry[];
  scores: Score[];
  fewScores: string[];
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
  /** For text: the words that values point to, from 1, each with its spaces. */
  entries: string[] | null;
  traces: { channels: number; steps: number } | null;
  /** Sent ahead only for small studies, like each series' attributions. */
  values: Block | null;
}

/** Near pairs whose ratio is at most λ, by radius and then λ. */
export interface Counts {
  radii: Float64Array;
  lams: Float64Array;
  within: (Uint32Array | Float64Array)[];
  /** The sum of those ratios. */
  sums: Float64Array[];
}

export type RowMeasure = "lle" | "as";

/** The ends of 95% intervals: all the low ones, then all the high ones. */
type Ends = [Float64Array, Float64Array];

/** What draws the curves at several radii, and the scores that do not depend on λ. */
export interface Curves {
  counts: Counts;
  pairs: Float64Array;
  scores: Record<string, Float64Array>;
}

/** A made-up explanation to hold the others against. */
export interface Control {
  kind: "noise" | "identity";
  grid: Curves;
}

/** One explainer's results at several radii. */
export interface Grid extends Curves {
  lamRange: [number, number] | null;
  rowsCounted: Uint32Array;
  intervals: Record<string, Ends>;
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
    /** What each row was compared with, if not with another row. */
    partners: string[] | null;
    distance: Float64Array;
    ratio: Float64Array;
    firstStop: Uint8Array;
    /** False for sampled points, which belong to their own radius alone. */
    cumulative: boolean;
  };
}

/** One explainer's beeswarm, from `payloads/scene.py`. */
export interface Swarm {
  /** Whether it is shown until arrows are asked for. */
  usual: boolean;
  title: string;
  extent: [number, number];
  /** The rows that have dots, if not all do. */
  rows: Uint32Array | null;
  lanes: {
    feature: number;
    /** The categories that have a colour. */
    levels: string[];
    /** 0 to 65,535 along `extent`, and −127 to 127 across the lane. */
    places: Uint16Array;
    offsets: Int8Array;
    shades: Uint8Array;
  }[];
}

export interface Series {
  name: string;
  title: string;
  /** Position in the palette; null for the model's own output. */
  slot: number | null;
  /** From `_views/scores.py`. Only curves of one unit share an axis. */
  unit: string;
  constant: boolean;
  detail: string;
  grid: Grid;
  projections: Float32Array[];
  attributions: Block | null;
  swarm: Swarm | null;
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
  /** The panels that a saved page has nothing for. */
  leftOut: string[];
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
  /** The best that are right, whatever the radius. */
  preferred: string[];
  lead: string | null;
  sentences: string[];
  notes: string[];
}

/** A `Reply` of `_views/answers.py`. */
export type Reply = Record<"word" | "figure" | "detail", string> & { warns: boolean };

/** Some of the evidence: each cell is one feature of one row. */
export interface Cells {
  rows: Uint32Array;
  features: string[];
  claimed: Float64Array;
  measured: Float64Array;
  /** How far a measurement's bar goes to each side. */
  reach: Float64Array;
}

export interface Answer {
  name: string;
  right: Reply;
  repeatable: Reply;
  /** The share of rows whose top three are right, and the seed noise. */
  share: Float64Array;
  cells: Cells | null;
}

export interface Verdicts {
  radii: Float64Array;
  verdicts: Verdict[];
  /** In focus until the user picks another. */
  lead: string | null;
  steady?: {
    replies: { name: string; reply: Reply }[];
    /** Where the lead is least steady, the worst first. */
    regions: { rule: string; rows: Uint32Array }[];
  };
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
  /** A change was cancelled before it had any result, and the menus went back. */
  cancelled: boolean;
}

/** Each pair's distance, and the change in each of `names`. */
export interface Dots {
  names: string[];
  /** Set if they are all the pairs among this many rows, in the order of scipy's `pdist`. */
  among: number | null;
  distances: Float32Array;
  /** By name, where each has points of its own. */
  ownDistances: Float32Array[] | null;
  changes: Float32Array[];
}

export interface Rows {
  values: Block;
  /** By explainer. */
  attributions: Block[];
}

/** A row and a point near it, in the form of two rows, and what the model says of the point. */
export interface SampledPoint extends Rows {
  name: string;
  predicted: number | null;
  output: number;
}

export interface Progress {
  label: string;
  fraction: number;
}

/** Detail on request: what each question takes, and what comes back. In the order of `names`. */
export interface Questions {
  neighbours: [{ row: number; r: number }, { rows: Uint32Array }];
  /** Without `other` or `copy`, the row's worst partner. The measures are distance and ratio. */
  pair: [
    { name: string; r: number; row: number; other: number | null; copy?: string },
    { other: number | null; measures: Float64Array | null; point: SampledPoint | null },
  ];
  column: [{ feature: number; names: string[] }, { values: Float64Array; arrows: Float32Array[] }];
  rows: [{ rows: number[]; names: string[] }, Rows];
  reasons: [
    { name: string; rows: number[] },
    { rows: { reasons: string[]; raises: boolean[]; doubts: string[] }[] },
  ];
  dots: [{ name: string; r: number }, Dots];
  export: [{ format: string }, { name: string; bytes: Uint8Array<ArrayBuffer> }];
}

/** An answer that a saved page carries. */
export interface KeptPair {
  question: Questions["pair"][0];
  answer: Questions["pair"][1];
}
