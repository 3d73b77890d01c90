/** The panels of "What does it use?", each for the explainer in focus. */

import type { FunctionComponent } from "preact";
import { Empty, Panel } from "../../shared/ui/controls";
import type { PanelProps } from "../panels/about";
import type { Store } from "../state/store";
import { ImportanceBars, InteractionBars } from "./bars";
import { DependencePlot } from "./dependence";
import { explainerOf, type FeatureProps, offerOf, useKnown } from "./payload";
import { OneRow } from "./what-if";

function forExplainer(Content: FunctionComponent<FeatureProps>) {
  return ({ store, about }: PanelProps) => {
    const series = explainerOf(store);
    const suits = !offerOf(store).leftOut.includes(about.name);
    if (series && suits) return <Content {...{ store, about, series }} />;
    return (
      <Panel {...about} help="">
        <Empty>{suits ? "This needs an explainer" : "This needs a table"}</Empty>
      </Panel>
    );
  };
}

export const Importance = forExplainer(ImportanceBars);
export const Dependence = forExplainer(DependencePlot);
export const Interactions = forExplainer(InteractionBars);
export const WhatIf = forExplainer(OneRow);

export function Leaders({ store }: { store: Store }) {
  const series = explainerOf(store);
  const { answer } = useKnown(store, "importance", series ? { name: series.name } : null);
  return (
    <>
      <p class="xw-conclusion">{answer?.conclusion ?? "Ranking the features…"}</p>
      {answer?.caution && <p class="xw-notice">{answer.caution}</p>}
    </>
  );
}
