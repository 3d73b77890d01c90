/** The parts made by `_widgets/image/payloads.py`, and the widget's traits. */

import type { PictureShape } from "../shared/payload";

export interface Subject {
  picture: PictureShape & { pixels: Uint8Array };
  size: string;
  fill: string;
  quantity: string;
  classifies: boolean;
  names: string[];
  outputs: Float64Array;
}

export interface Cut {
  /** The count that was asked for, or null for the user's own map. */
  segments: number | null;
  labels: Uint16Array;
  /** What each superpixel is hidden with. */
  colours: Uint8Array[];
  centres: Uint16Array[];
  /** 1 where hiding the superpixel changes nothing. */
  inert: Uint8Array;
  typicalDistance: number;
}

/** The samples that are plotted, with the explained output of each. */
export interface Fit extends Surrogates {
  samples: number;
  /** For each plotted sample, a bit for each superpixel: 1 where it is shown. */
  masks: Uint8Array[];
  values: Float64Array;
  distances: Float32Array;
  examples: number[];
}

export interface Surrogates {
  column: number;
  sigma: number;
  effectiveSamples: number;
  path: { superpixels: number[]; penalties: Float64Array; weights: Float32Array[] };
  /** The rest have an entry for each of these values of K. */
  ks: number[];
  knots: number[];
  weights: Float64Array[];
  intercepts: Float64Array;
  rSquared: Float64Array;
}

export interface Probe {
  hidden: number[];
  /** The column of the largest output. */
  top: number;
  outputs: Record<number, number>;
}

/** What `page.py` puts in a saved page. Each class has a fit for each σ. */
export interface Saved {
  sigmas: number[];
  classes: { column: number; values: Float64Array; fits: Surrogates[] }[];
  /** For each plotted sample, the column of its largest output; and then that output. */
  tops: Float64Array[];
  probes: Probe[];
}

export type Status =
  | { state: "running"; done: number; wanted: number }
  | { state: "done" | "failed"; error: string | null };

export interface Parts {
  subject: Subject;
  cut: Cut;
  fit: Fit;
  probe: Probe;
  saved: Saved;
  status: Status;
  problem: string;
}

export interface Traits {
  k: number;
  sigma: number;
  samples: number;
  segments: number | null;
  hidden: number[];
  presenting: boolean;
  _column: number;
}
