/** The scores on offer, and how to read each. */

import type { Option } from "../shared/ui/controls";
import type { Score } from "./payload";

interface Description {
  title: string;
  help: string;
  higherIsSteadier: boolean;
  /** On a scale of 0 to 1, and so comparable between explainers. */
  share?: boolean;
}

export const SCORES: Record<Score, Description> = {
  astuteness: {
    title: "Astuteness at λ",
    help: "The share of near pairs whose ratio is at most λ. Higher is steadier.",
    higherIsSteadier: true,
    share: true,
  },
  normalised_astuteness: {
    title: "Normalised astuteness",
    help: "1 − mean ratio ÷ max ratio. The paper reads higher as steadier, but one outlier raises it and noise scores well, so never read it alone.",
    higherIsSteadier: true,
    share: true,
  },
  locality: {
    title: "Locality",
    help: "Mean change over near pairs ÷ mean change over all pairs. It has no unit: lower is steadier, and 1 is noise.",
    higherIsSteadier: false,
    share: true,
  },
  mean_ratio: {
    title: "Mean ratio",
    help: "The mean over near pairs of change ÷ distance. Lower is steadier.",
    higherIsSteadier: false,
  },
  max_ratio: {
    title: "Max ratio",
    help: "The largest change ÷ distance of any near pair. Lower is steadier.",
    higherIsSteadier: false,
  },
  mean_lle: {
    title: "Mean LLE",
    help: "The mean over rows of the local Lipschitz estimate, a row's largest ratio. Lower is steadier.",
    higherIsSteadier: false,
  },
  mean_as: {
    title: "Mean AS",
    help: "The mean over rows of average sensitivity, a row's mean ratio. Lower is steadier.",
    higherIsSteadier: false,
  },
};

export const SCORE_OPTIONS: Option<Score>[] = Object.entries(SCORES).map(([value, { title }]) => ({
  value: value as Score,
  label: title,
}));
