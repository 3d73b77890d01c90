/** Explainers are known by colour and shape, as in the explorer, and models by number. */

import { Swatch } from "../draw/symbols";
import { seriesColour, useTheme } from "../draw/theme";
import type { Series } from "./payload";
import type { Store } from "./store";

export function ExplainerName({ series }: { series: Series }) {
  return (
    <span class="xw-series-name" title={series.title}>
      <Swatch shape={series.slot} colour={seriesColour(useTheme(), series.slot)} />
      <span>{series.title}</span>
    </span>
  );
}

export function ModelName({ store, model }: { store: Store; model: number }) {
  const { name } = store.overview.value!.models[model]!;
  return (
    <span
      class="xw-model-name"
      title={name}
      data-number={model + 1}
      data-shown={store.shown.value.includes(model)}
    >
      <span>{name}</span>
    </span>
  );
}
