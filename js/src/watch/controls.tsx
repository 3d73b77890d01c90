/** The controls that every panel follows: the step, r, λ and the explainer in focus. */

import { counted, percent } from "../shared/draw/format";
import { Menu } from "../shared/ui/controls";
import { Slider } from "../shared/ui/slider";
import { resultOf, type Store } from "./store";

export function Controls({ store }: { store: Store }) {
  const { series, radii, lams } = store.overview.value!;
  const [low, high] = store.span.value;
  const results = store.shown.value.flatMap((one) => resultOf(one, store.focus.value.name) ?? []);
  const breaking = results.map((one) => 1 - store.astuteness(one)).filter((share) => share >= 0);
  return (
    <div class="xw-controls xw-watch-controls">
      <Slider
        label="Step"
        symbol="step"
        stops={store.steps.value}
        value={store.step.value}
        onChange={store.showStep}
      >
        {store.following.value ? "Following the latest." : "An earlier step."}
      </Slider>
      <Slider
        label="Radius r"
        symbol="r"
        stops={[...radii]}
        value={store.r.value}
        onChange={(r) => store.slide("r", r)}
      >
        {results[0] && <b>{counted(results[0].pairs[store.stop.value]!, "near pair")}</b>}
      </Slider>
      <Slider
        label="Lipschitz constant λ"
        symbol="λ"
        stops={[...lams.slice(low, high + 1)]}
        value={store.lam.value}
        onChange={(lam) => store.slide("lam", lam)}
      >
        {breaking.length > 0 && (
          <b class="xw-alarm">{breaking.map((share) => percent(share, 1)).join(", ")} break λ</b>
        )}
      </Slider>
      <div class="xw-focus">
        <Menu
          label="Explainer in focus"
          options={series.map(({ name, title }) => ({ value: name, label: title }))}
          value={store.focus.value.name}
          onChange={(name) => store.host.setTrait("explainer", name)}
        />
      </div>
    </div>
  );
}
