/** The columns of the table of scores. */

import type { CurveSlice, Interval } from "../state/lookup";
import type { ScoreName } from "../state/payload";
import type { Reading, Store } from "../state/store";
import { intervalAtLam } from "../state/use-intervals";

export interface ScoreColumn {
  title: string;
  help: string;
  /** A few words under the heading on how to read the score. */
  hint?: string;
  /** Undefined while it is on its way. */
  read(reading: Reading, store: Store): number | undefined;
  interval?(reading: Reading, store: Store): Interval | undefined;
  /** Absent where a control's value would only reflect its arbitrary size. */
  ofControl?(slice: CurveSlice): number;
  /** Scores on a scale of 0 to 1 get a bar. The others carry each explainer's own unit. */
  bar?: boolean;
  /** Marked when it hangs on a few pairs. */
  fragile?: boolean;
}

const score = (name: ScoreName) => (reading: Reading) =>
  reading.exact ? reading.slice.scores[name] : undefined;

const interval = (name: "locality" | "meanRatio") => (reading: Reading) =>
  reading.exact ? reading.slice.intervals[name] : undefined;

export const COLUMNS: ScoreColumn[] = [
  {
    title: "Locality",
    hint: "lower is steadier",
    help: "Mean change over near pairs ÷ mean change over all pairs. It has no unit: lower is smoother, and 1 is noise. The verdict ranks by it.",
    read: score("locality"),
    interval: interval("locality"),
    ofControl: ({ scores }) => scores.locality,
    bar: true,
  },
  {
    title: "Astuteness at λ",
    hint: "higher is steadier",
    help: "The share of near pairs whose ratio is at most λ. Higher is steadier.",
    read: (reading, store) => store.astuteness(reading),
    interval: ({ series }, store) => intervalAtLam(store, series.name, "astuteness"),
    bar: true,
  },
  {
    title: "Normalised astuteness",
    hint: "shape, not size",
    help: "The published score: 1 − mean ratio ÷ max ratio. One outlier raises it, and noise scores well, so never read it alone. It has no honest interval.",
    read: score("normalised"),
    ofControl: ({ scores }) => scores.normalised,
    bar: true,
    fragile: true,
  },
  {
    title: "Area up to λ",
    help: "The mean height of the curve from 0 to λ. No outlier raises it. Compare slopes only with slopes, and contributions with contributions.",
    read: (reading, store) => store.area(reading),
    interval: ({ series }, store) => intervalAtLam(store, series.name, "area"),
  },
  {
    title: "Mean ratio",
    help: "The mean over near pairs. Compare slopes only with slopes, and contributions with contributions.",
    read: score("meanRatio"),
    interval: interval("meanRatio"),
  },
  { title: "Max ratio", help: "The largest ratio of any near pair.", read: score("maxRatio") },
  {
    title: "Mean LLE",
    help: "A row's local Lipschitz estimate is its largest ratio with a neighbour. This is the mean over rows.",
    read: score("meanLle"),
  },
  {
    title: "Mean AS",
    help: "A row's average sensitivity is its mean ratio with its neighbours. This is the mean over rows.",
    read: score("meanAs"),
  },
];
