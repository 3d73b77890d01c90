import type { FunctionComponent } from "preact";
import type { Store } from "../state/store";
import { Curves } from "./curves";
import { Distributions } from "./distributions";
import { Inspector } from "./inspector/inspector";
import { Scores } from "./scores";
import { Vectors } from "./vectors/vectors";
import { WorstPairs } from "./worst-pairs";

/** Keyed by the names that `explore(panels=...)` takes. */
export const PANELS: Record<string, FunctionComponent<{ store: Store }>> = {
  curves: Curves,
  vectors: Vectors,
  scores: Scores,
  distributions: Distributions,
  worst_pairs: WorstPairs,
  inspector: Inspector,
};
