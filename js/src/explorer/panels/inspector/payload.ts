/** What Python sends for the inspector alone. See `previews.py` and its neighbours in `_views/`. */

interface Parts {
  labels: string[];
  /** Each one's place among the row's attributions. */
  features: number[];
}

export interface Tokens extends Parts {
  /** Lines of a title and a text. */
  heading: [string, string][];
  passages: boolean;
}

export interface Graph extends Parts {
  x: number[];
  y: number[];
  edges: [number, number][];
  directed: boolean;
}

/** How two texts or graphs differ. All but `places` and `summary` go by side. */
export interface Difference {
  /** Each token's or node's place in either side, or -1. */
  places: [number, number][];
  marked: number[][];
  edges: number[][];
  /** By line, the words that the other side lacks. */
  heading: number[][][];
  summary: string;
}

/** On a saved page, by the two rows, as in "3,7". */
export type Differences = Record<string, Difference>;

declare module "../../state/payload" {
  interface Overview {
    channelNames?: string[];
  }
  interface Block {
    /** With values, if the kind of input draws its own rows. */
    drawings?: (Tokens | Graph)[] | null;
    /** With attributions: half the width of each 95% interval. A point that is no row has none. */
    margins?: Float32Array | null;
  }
  interface Series {
    /** The unit of its bars, and what brings each feature's attribution to that. */
    inspected?: { title: string; weights: Float64Array | null } | null;
  }
  interface SampledPoint {
    difference: Difference | null;
  }
  interface Questions {
    difference: [{ rows: number[] }, { difference: Difference | null }];
  }
}
