/** Models are known by number, since colour and shape belong to the explainers. */

import type { Store } from "./store";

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
