/** What Python sends to more than one widget. */

export type Numbers = Float32Array | Float64Array | Uint32Array | Uint16Array | Uint8Array;

/** One value for each row. With `levels`, the values are positions in that list. */
export interface Column {
  title: string;
  values: Numbers;
  levels: string[] | null;
}

/** One set of rows. Models that were studied on the same rows share it. */
export interface Plane {
  rows: number;
  /** Principal components if there are any, then the features if there are few. */
  axes: Column[];
  arrowRows: Uint32Array;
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

/** One of the scores in `_metrics/scores.py`. */
export interface Score {
  key: string;
  title: string;
  help: string;
  higherIsSteadier: boolean;
  /** On a scale of about 0 to 1, and so comparable between explainers. */
  unitless: boolean;
  atLam: boolean;
  hint: string;
  fragile: boolean;
  bommer: boolean;
  hasInterval: boolean;
}
