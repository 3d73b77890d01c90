/** The paper's heuristic, put to the test: does a lower stable rank mean a steadier model? */

import { group } from "d3-array";
import { format } from "d3-format";
import { counted } from "../shared/draw/format";
import { Empty, Panel, Segmented } from "../shared/ui/controls";
import { interpretation } from "./interpretation";
import { ScoreMenu } from "./names";
import { type Mark, RankPlot } from "./rank-plot";
import type { Store } from "./store";

const MOST_NAMED = 4;

function listed(names: string[]): string {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function Finding({ store, marks }: { store: Store; marks: Mark[] }) {
  const rho = store.correlation.value;
  if (rho === undefined) return <p class="xw-finding xw-pending">Waiting for Python…</p>;
  const tied = [marks.map(({ rank }) => rank), marks.map(({ value }) => value)].some(
    (values) => new Set(values).size < marks.length,
  );
  const evidence = {
    rho,
    models: marks.length,
    tied,
    beyondChance: store.overview.value!.beyondChance[marks.length]!,
    expectedSign: store.score.value.higherIsSteadier ? -1 : 1,
  };
  return (
    <p class="xw-finding">
      {!Number.isNaN(rho) && (
        <b>
          Spearman's rank correlation is {format(".2f")(rho)} over {counted(marks.length, "model")}.{" "}
        </b>
      )}
      {interpretation(evidence)}
    </p>
  );
}

function Evidence({ store }: { store: Store }) {
  const all = store.overview.value!.models.map(({ name }, model) => ({
    model,
    name,
    rank: store.ranks.value[model]!,
    value: store.value(store.series.value, model) ?? Number.NaN,
  }));
  const marks = all.filter(({ rank, value }) => !Number.isNaN(rank + value));
  return (
    <div class="xw-heuristic-evidence">
      <RankPlot store={store} marks={marks} />
      <Finding store={store} marks={marks} />
    </div>
  );
}

export function Heuristic({ store }: { store: Store }) {
  const { models } = store.overview.value!;
  const unranked = models.filter(({ whyNoRank }) => whyNoRank);
  const reasons = Array.from(
    group(unranked, ({ whyNoRank }) => whyNoRank),
    ([reason, some]) => `No stable rank for ${listed(some.map(({ name }) => name))}. ${reason}`,
  );
  const none = unranked.length === models.length;
  const trend = store.score.value.higherIsSteadier ? "fall" : "rise";
  return (
    <Panel
      name="heuristic"
      title="Stable rank against robustness"
      help={`Stable rank measures how many directions a layer's outputs fill. The paper's heuristic is that a higher one means a less steady model, so these points should ${trend} to the right.`}
    >
      {!none && (
        <div class="xw-plot-options">
          <ScoreMenu store={store} label="Robustness" />
          <Segmented
            label="Kind of stable rank"
            options={[
              { value: false, label: "Plain" },
              { value: true, label: "Centred" },
            ]}
            value={store.centred.value}
            onChange={(centred) => store.set("centred", centred)}
          />
        </div>
      )}
      {none ? <Empty>{reasons.join(" ")}</Empty> : <Evidence store={store} />}
      {!none &&
        reasons.map((reason) => (
          <p key={reason} class="xw-caption">
            {reason}
          </p>
        ))}
    </Panel>
  );
}
