/** The controls that every panel follows: r, λ, the explainer in focus and the selection. */

import { pairs as consecutive } from "d3-array";
import { brief, count, counted, percent } from "../../shared/draw/format";
import { seriesColour, useTheme } from "../../shared/draw/theme";
import { mergeStops, nearestIndex } from "../../shared/stops";
import { Menu } from "../../shared/ui/controls";
import { Slider } from "../../shared/ui/slider";
import { countWithin } from "../state/lookup";
import type { Store } from "../state/store";
import { fill } from "./about";

function Uncounted({ store }: { store: Store }) {
  return (
    <span class="xw-pending">
      {store.live.value
        ? "Waiting for Python to count this value…"
        : "Counting this value needs Python. Move the slider to one of its stops."}
    </span>
  );
}

/** Without Python, a typed value goes to the nearest stop, where the numbers are known. */
function snapped(store: Store, stops: number[], set: (value: number) => void) {
  return (value: number) => set(store.live.peek() ? value : stops[nearestIndex(stops, value)]!);
}

// More bars than this would be too thin to read.
const MOST_LAM_BARS = 60;

function RadiusSlider({ store }: { store: Store }) {
  const { radii, median, smallest } = store.stops.value!;
  const { series, slice, exact } = store.active.value;
  const r = store.r.value;
  const { near, extent, rows } = store.words.value;
  const stops = mergeStops(radii, store.typedStops.value?.radii ?? []);
  const bars = consecutive(store.nested.value ? radii : []).map(([from, to], k) => ({
    from,
    to,
    height: (series.grid.pairs[k + 1]! - series.grid.pairs[k]!) / (to - from),
  }));
  return (
    <Slider
      label="Radius r"
      symbol="r"
      meaning="what counts as near"
      stops={stops}
      value={r}
      onChange={snapped(store, stops, store.setR)}
      bars={bars}
      landmark={stops.includes(median) ? { value: median, label: "median" } : undefined}
    >
      {!exact ? (
        <Uncounted store={store} />
      ) : slice.pairs === 0 ? (
        <>
          <b>No near pairs.</b> The closest two {rows} are {brief(smallest!, 4)} apart: raise r.
        </>
      ) : (
        <>
          <b>{counted(slice.pairs, near)}</b>
          {fill(extent, { share: percent(slice.pairs, series.grid.pairs.at(-1)!) })}
        </>
      )}
    </Slider>
  );
}

function LamSlider({ store }: { store: Store }) {
  const reading = store.active.value;
  const { series, slice } = reading;
  const ladder = store.lamStops.value;
  const lam = store.lam.value;
  const breaking = store.breaking(reading);
  const stops = mergeStops(ladder, store.typedStops.value?.lams ?? []);
  const stride = Math.ceil(ladder.length / MOST_LAM_BARS);
  const bars = consecutive(ladder.filter((_, k) => k % stride === 0)).map(([from, to]) => ({
    from,
    to,
    height: (countWithin(slice, to)! - countWithin(slice, from)!) / Math.log(to / from),
  }));
  return (
    <Slider
      label="Lipschitz constant λ"
      symbol="λ"
      meaning="change allowed"
      stops={stops}
      value={lam}
      onChange={snapped(store, stops, store.setLam)}
      bars={bars}
      alarm
      colour={seriesColour(useTheme(), series.slot)}
    >
      {breaking === undefined ? (
        <Uncounted store={store} />
      ) : (
        <>
          <b class={breaking > 0 ? "xw-alarm" : undefined}>
            {count(breaking)} of them {breaking === 1 ? "breaks" : "break"} λ
          </b>
          : {series.slot === null ? "outputs" : "explanations"} differ by over λ × the distance.
        </>
      )}
    </Slider>
  );
}

function Focus({ store }: { store: Store }) {
  const selected = store.selection.value.length;
  return (
    <div class="xw-focus">
      <Menu
        label="Explainer in focus"
        options={store.series.value.map(({ name, title }) => ({ value: name, label: title }))}
        value={store.activeSeries.value.name}
        onChange={store.focus}
      />
      <span class="xw-selection">
        <span role="status">{selected > 0 ? counted(selected, "row") : "No rows"} selected</span>
        <button
          type="button"
          class="xw-button"
          disabled={selected === 0}
          onClick={() => store.select([])}
        >
          Clear
        </button>
      </span>
    </div>
  );
}

export function Sliders({ store }: { store: Store }) {
  return (
    <div class="xw-controls">
      <RadiusSlider store={store} />
      <LamSlider store={store} />
      <Focus store={store} />
    </div>
  );
}
