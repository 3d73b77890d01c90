import type { FunctionComponent } from "preact";
import { useErrorBoundary, useMemo } from "preact/hooks";
import { Errors } from "../../shared/ui/controls";
import { Breakdown } from "../checks/breakdown";
import { Faithfulness } from "../checks/faithfulness";
import { FieldMetrics } from "../checks/field-metrics";
import { Guarantees } from "../checks/guarantees";
import { Layers } from "../checks/layers";
import { Noise } from "../checks/noise";
import { Radius } from "../checks/radius";
import { Dependence, Importance, Interactions, WhatIf } from "../features/panels";
import type { Store } from "../state/store";
import type { PanelProps } from "./about";
import { Correctness } from "./correctness";
import { Curves } from "./curves";
import { Distributions } from "./distributions";
import { Inspector } from "./inspector/inspector";
import { PairDots } from "./pair-dots";
import { Scores } from "./scores";
import { Sliders } from "./sliders";
import { Vectors } from "./vectors/vectors";
import { Verdict } from "./verdict";
import { WorstPairs } from "./worst-pairs";

/** Keyed by the names in `_views/panels.py`. */
const PANELS: Record<string, FunctionComponent<PanelProps>> = {
  sliders: Sliders,
  verdict: Verdict,
  curves: Curves,
  vectors: Vectors,
  scores: Scores,
  importance: Importance,
  dependence: Dependence,
  interactions: Interactions,
  what_if: WhatIf,
  distributions: Distributions,
  worst_pairs: WorstPairs,
  inspector: Inspector,
  correctness: Correctness,
  faithfulness: Faithfulness,
  pairs: PairDots,
  breakdown: Breakdown,
  radius: Radius,
  noise: Noise,
  field_metrics: FieldMetrics,
  guarantees: Guarantees,
  layers: Layers,
};

const MOSTLY_TEXT = ["verdict", "scores", "worst_pairs", "inspector", "distributions"];

/** A panel that fails says so, and leaves the others standing. */
export function NamedPanel({ name, store }: { name: string; store: Store }) {
  const [error] = useErrorBoundary();
  const Content = PANELS[name]!;
  const own = useMemo(
    () => (MOSTLY_TEXT.includes(name) ? { ...store, ...store.paced } : store),
    [name, store],
  );
  const about = store.about(name)!;
  const content = <Content store={own} about={about} />;
  // Checks come as a group of cards.
  if (!error) return about?.checks.length ? <div class="xw-panels">{content}</div> : content;
  return <Errors errors={[`The ${name} panel could not be drawn: ${error}`]} />;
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
