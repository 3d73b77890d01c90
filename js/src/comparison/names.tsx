/** How models and scores are named, the same in every panel. */

import { Menu } from "../shared/ui/controls";
import type { Store } from "./store";

export function ScoreMenu({ store, label }: { store: Store; label: string }) {
  const { scores } = store.overview.value!;
  const options = scores.map(({ key, title }) => ({ value: key, label: title }));
  const choose = (key: string) => store.set("score", key);
  return <Menu label={label} options={options} value={store.score.value.key} onChange={choose} />;
}

/** Models are known by number, since colour and shape belong to the explainers. */
export function ModelName({ store, model }: { store: Store; model: number }) {
  const { name } = store.overview.value!.models[model]!;
  return (
    <span
      class="xw-model-name"
      title={name}
      data-number={model + 1}
      data-shown={store.shown.value.includes(model)}
    >
      <span class="xw-clipped">{name}</span>
    </span>
  );
}
