/** How models and scores are named, the same in every panel. */

import { Menu } from "../shared/ui/controls";
import type { Store } from "./store";

export function ScoreMenu({ store, label }: { store: Store; label: string }) {
  const { scores } = store.overview.value!;
  const options = scores.map(({ key, title }) => ({ value: key, label: title }));
  const choose = (key: string) => store.set("score", key);
  return <Menu label={label} options={options} value={store.score.value.key} onChange={choose} />;
}

const TAIL = 10;

/** Models are known by number, since colour and shape belong to the explainers. */
export function ModelName({ store, model }: { store: Store; model: number }) {
  const { name } = store.overview.value!.models[model]!;
  const letters = [...name];
  return (
    <span
      class="xw-model-name"
      title={name}
      data-number={model + 1}
      data-shown={store.shown.value.includes(model)}
    >
      {/* Long names tend to differ at their ends, so the middle gives way. */}
      <span class="xw-two-ends">
        <span class="xw-clipped">{letters.slice(0, -TAIL).join("")}</span>
        <span>{letters.slice(-TAIL).join("")}</span>
      </span>
    </span>
  );
}
