/** The controls that every panel follows: the explainer in focus, r and λ. */

import { pairs as consecutive, extent, sum } from "d3-array";
import { count, counted, percent } from "../shared/draw/format";
import { seriesColour, useTheme } from "../shared/draw/theme";
import { Menu } from "../shared/ui/controls";
import { Slider } from "../shared/ui/slider";
import type { Store } from "./store";

const COMPUTING = <span class="xw-pending">Waiting for Python to count this value…</span>;
// More bars than this would be too thin to read.
const MOST_LAM_BARS = 60;

/** The curves of the explainer in focus, for the models that have it. */
function curvesOf(store: Store) {
  return store.overview.value!.models.flatMap((_, model) => {
    const curve = store.curve(model);
    return curve ? [{ ...curve, model }] : [];
  });
}

function RadiusReadout({ store }: { store: Store }) {
  const [fewest = 0, most = 0] = extent(curvesOf(store), ({ result, stop }) => result.pairs[stop]);
  if (!store.radiusKnown.value) return COMPUTING;
  if (store.overview.value!.neighbourhood.costly) {
    return <>Each new radius runs the explainers again, so there are few stops.</>;
  }
  return most === 0 ? (
    <>
      <b>No near pairs.</b> No two rows are this close: raise r.
    </>
  ) : (
    <>
      <b>
        {fewest < most && `${count(fewest)} to `}
        {counted(most, "near pair")}
      </b>{" "}
      for each model: rows at most r apart.
    </>
  );
}

function RadiusSlider({ store }: { store: Store }) {
  const { median, planes } = store.overview.value!;
  const { radii, results } = store.stops.value!;
  const { pairs } = results.flat().find((result) => result)!;
  const bars = consecutive(radii).map(([from, to], k) => ({
    from,
    to,
    height: (pairs[k + 1]! - pairs[k]!) / (to - from),
  }));
  return (
    <Slider
      label="Radius r"
      symbol="r"
      stops={store.radiusStops.value}
      value={store.r.value}
      onChange={(r) => store.slide("r", r)}
      bars={bars}
      landmark={median && planes.length === 1 ? { value: median, label: "median" } : undefined}
    >
      <RadiusReadout store={store} />
    </Slider>
  );
}

function LamReadout({ store }: { store: Store }) {
  const shares = curvesOf(store).map(({ model }) => store.astuteness(model));
  if (shares.includes(undefined)) return COMPUTING;
  const [low, high] = extent(shares, (share) => 1 - share!);
  if (low === undefined) return <>There is no near pair to hold to λ.</>;
  const [least, most] = [percent(low, 1), percent(high, 1)];
  return (
    <>
      <b class={high > 0 ? "xw-alarm" : undefined}>
        {least === most ? most : `${least} to ${most}`} of the pairs break λ
      </b>
      {least === most ? ": they change by over λ × distance." : ", depending on the model."}
    </>
  );
}

function LamSlider({ store }: { store: Store }) {
  const curves = curvesOf(store);
  const { plotted } = store.overview.value!;
  const stride = Math.ceil(plotted.length / MOST_LAM_BARS);
  const within = (lam: number) => {
    const place = curves[0]!.lams.indexOf(lam);
    return sum(curves, ({ result, stop }) => result.within[stop]![place]);
  };
  const bars = consecutive(plotted.filter((_, k) => k % stride === 0)).map(([from, to]) => ({
    from,
    to,
    height: (within(to) - within(from)) / Math.log(to / from),
  }));
  return (
    <Slider
      label="Lipschitz constant λ"
      symbol="λ"
      stops={store.lamStops.value}
      value={store.lam.value}
      onChange={(lam) => store.slide("lam", lam)}
      bars={bars}
      alarm
      colour={seriesColour(useTheme(), store.focus.value.slot)}
    >
      <LamReadout store={store} />
    </Slider>
  );
}

export function Controls({ store }: { store: Store }) {
  const { series } = store.overview.value!;
  return (
    <div class="xw-controls">
      <RadiusSlider store={store} />
      <LamSlider store={store} />
      <div class="xw-focus">
        <Menu
          label="Explainer in focus"
          options={series.map(({ name, title }) => ({ value: name, label: title }))}
          value={store.focus.value.name}
          onChange={(name) => store.set("explainer", name)}
        />
      </div>
    </div>
  );
}
