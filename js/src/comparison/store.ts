/** The state that all views of one comparison share. A number is exact, or it is undefined. */

import { computed, effect, signal } from "@preact/signals";
import type { WidgetHost } from "../shared/host/host";
import { mergeStops, nearestIndex } from "../shared/stops";
import type { Block, Overview, Result, Score, Traits } from "./payload";

// The latest few typed values stay on the sliders.
const TYPED_KEPT = 6;
// A value has to rest this long before Python is asked for it, since a linked widget sends many.
const REST_MS = 200;

/** A position in a block. `place` is -1 where the block lacks the current λ. */
interface Spot {
  block: Block;
  stop: number;
  place: number;
}

/** One explainer of one model at the current radius, or at the nearest while that is on its way. */
export interface Curve {
  result: Result;
  stop: number;
  lams: Float64Array;
}

export type Store = ReturnType<typeof createStore>;

export function createStore(host: WidgetHost<Traits>) {
  const overview = signal<Overview>();
  const stops = signal<Block>();
  const problem = signal<string | null>(null);
  host.watchParts((name, part) => {
    if (name === "overview") overview.value = part as Overview;
    if (name === "block") stops.value = part as Block;
    if (name === "problem") problem.value = part as string | null;
  });

  function trait<Name extends keyof Traits>(name: Name) {
    const current = signal(undefined as unknown as Traits[Name]);
    host.watchTrait(name, (value) => {
      current.value = value;
    });
    return current;
  }
  const [r, lam, explainer] = [trait("r"), trait("lam"), trait("explainer")];
  const [score, shownNames] = [trait("score"), trait("shown")];

  const typed = signal<Block[]>([]);
  const blocks = computed(() => (stops.value ? [stops.value, ...typed.value] : []));
  const spots = computed(() =>
    blocks.value
      .map((block): Spot => {
        return { block, stop: block.radii.indexOf(r.value), place: block.lams.indexOf(lam.value) };
      })
      .filter(({ stop }) => stop >= 0),
  );
  const atBoth = computed(() => spots.value.find(({ place }) => place >= 0));
  /** Blocks for a typed λ hold no curves. */
  const atRadius = computed(() => spots.value.find(({ block }) => block.lams.length > 1));
  const drawnBlock = computed(() => atRadius.value?.block ?? stops.value!);
  const drawnStop = computed(() => nearestIndex(drawnBlock.value.radii, r.value));

  const asking = signal(false);
  const refusal = signal<{ r: number; lam: number; reason: string }>();
  const refused = computed(() => {
    const last = refusal.value;
    return last?.r === r.value && last?.lam === lam.value ? last.reason : null;
  });
  async function fetchBlock(question: { r: number; lam: number }) {
    asking.value = true;
    try {
      const block = (await host.ask(question)) as Block;
      typed.value = [block, ...typed.value].slice(0, TYPED_KEPT);
    } catch (error) {
      refusal.value = { ...question, reason: (error as Error).message };
    }
    asking.value = false;
  }
  effect(() => {
    if (!stops.value || atBoth.value || asking.value || refused.value) return;
    const timer = setTimeout(fetchBlock, REST_MS, { r: r.value, lam: lam.value });
    return () => clearTimeout(timer);
  });

  const live = computed(() => host.link.value === "live");
  const hovered = signal<number>();
  const spotFor = (name: Score) => (name === "astuteness" ? atBoth.value : spots.value[0]);
  const series = computed(() =>
    overview.value!.series.findIndex((one) => one.name === explainer.value),
  );
  return {
    overview,
    stops,
    errors: computed(() =>
      [...new Set([problem.value, refused.value])].filter((one) => one !== null),
    ),
    ready: computed(() => blocks.value.length > 0 && overview.value !== undefined),
    r,
    lam,
    score,
    host,
    set: host.setTrait,
    /** Without Python to count a typed value, it moves to the nearest stop. */
    slide(name: "r" | "lam", value: number) {
      const held = stops.peek()![name === "r" ? "radii" : "lams"];
      host.setTrait(name, live.peek() ? value : held[nearestIndex(held, value)]!);
    },
    live,
    /** The position of the explainer in focus. */
    series,
    focus: computed(() => overview.value!.series[series.value]!),
    /** The positions of the models that stand side by side. */
    shown: computed(() =>
      shownNames.value.map((name) => overview.value!.models.findIndex((one) => one.name === name)),
    ),
    toggle(name: string) {
      const before = shownNames.peek();
      const wanted = (one: string) => before.includes(one) !== (one === name);
      host.setTrait(
        "shown",
        overview
          .peek()!
          .models.map((one) => one.name)
          .filter(wanted),
      );
    },
    centred: signal(false),
    /** The model under the pointer. */
    hovered,
    hover(model: number | undefined) {
      hovered.value = model;
    },
    radiusStops: computed(() => mergeStops(...blocks.value.map(({ radii }) => radii), [r.value])),
    lamStops: computed(() => mergeStops(...blocks.value.map(({ lams }) => lams), [lam.value])),
    radiusKnown: computed(() => atRadius.value !== undefined),

    has: (series: number, model: number) => stops.value!.results[series]![model] !== null,
    curve(series: number, model: number): Curve | null {
      const { results, lams } = drawnBlock.value;
      const result = results[series]![model];
      return result ? { result, stop: drawnStop.value, lams } : null;
    },
    /** Near pairs whose ratio is above λ. */
    breaking(series: number, model: number) {
      const spot = atBoth.value;
      if (!spot) return undefined;
      const { pairs, within } = spot.block.results[series]![model]!;
      return pairs[spot.stop]! - within[spot.stop]![spot.place]!;
    },
    /** Undefined while it is on its way, and NaN where there is none. */
    value(name: Score, series: number, model: number) {
      const spot = spotFor(name);
      if (!spot) return undefined;
      const result = spot.block.results[series]![model];
      if (!result) return Number.NaN;
      if (name !== "astuteness") return result.scores[name][spot.stop]!;
      return result.within[spot.stop]![spot.place]! / result.pairs[spot.stop]!;
    },
    correlation(name: Score, series: number, centred: boolean) {
      const spot = spotFor(name);
      if (!spot) return undefined;
      const row = spot.block.correlations[series]![Number(centred)]![name][spot.stop]!;
      return row[name === "astuteness" ? spot.place : 0];
    },
  };
}
