import type { FunctionComponent } from "preact";
import { useErrorBoundary, useMemo } from "preact/hooks";
import { Breakdown } from "../checks/breakdown";
import { Faithfulness } from "../checks/faithfulness";
import { FieldMetrics } from "../checks/field-metrics";
import { Guarantees } from "../checks/guarantees";
import { Layers } from "../checks/layers";
import { Noise } from "../checks/noise";
import { Radius } from "../checks/radius";
import type { Store } from "../state/store";
import { Curves } from "./curves";
import { Distributions } from "./distributions";
import { Inspector } from "./inspector/inspector";
import { PairDots } from "./pair-dots";
import { Scores } from "./scores";
import { Sliders } from "./sliders";
import { Vectors } from "./vectors/vectors";
import { Verdict } from "./verdict";
import { WorstPairs } from "./worst-pairs";

/** Keyed by the names in `_widgets/layout.py`. */
const PANELS: Record<string, FunctionComponent<{ store: Store }>> = {
  sliders: Sliders,
  verdict: Verdict,
  curves: Curves,
  vectors: Vectors,
  scores: Scores,
  distributions: Distributions,
  worst_pairs: WorstPairs,
  inspector: Inspector,
  pairs: PairDots,
  breakdown: Breakdown,
  radius: Radius,
  noise: Noise,
  faithfulness: Faithfulness,
  field_metrics: FieldMetrics,
  guarantees: Guarantees,
  layers: Layers,
};

const MOSTLY_TEXT = ["verdict", "scores", "worst_pairs", "inspector"];

/** A panel that fails says so, and leaves the others standing. */
export function NamedPanel({ name, store }: { name: string; store: Store }) {
  const [error] = useErrorBoundary();
  const Content = PANELS[name]!;
  const own = useMemo(
    () => (MOSTLY_TEXT.includes(name) ? { ...store, ...store.paced } : store),
    [name, store],
  );
  if (!error) return <Content store={own} />;
  return (
    <p class="xw-notice xw-notice-error" role="alert">
      The {name} panel could not be drawn: {String(error)}
    </p>
  );
}

export function Panels({ names, store }: { names: string[]; store: Store }) {
  return (
    <div class="xw-panels">
      {names.map((name) => (
        <NamedPanel key={name} name={name} store={store} />
      ))}
    </div>
  );
}
