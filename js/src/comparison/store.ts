/** The state that all views of one comparison share. A number is exact, or it is undefined. */

import { computed, effect, signal } from "@preact/signals";
import type { WidgetHost } from "../shared/host/host";
import { partSignals, traitSignals } from "../shared/host/signals";
import { mergeStops, nearestIndex } from "../shared/stops";
import type { Block, Parts, Result, Traits } from "./payload";

// The latest few typed values stay on the sliders.
const TYPED_KEPT = 6;
// A value has to rest this long before Python is asked for it, since a linked widget sends many.
const REST_MS = 200;

/** One explainer of one model at the current radius, or at the nearest while that is on its way. */
export interface Curve {
  result: Result;
  stop: number;
  lams: Float64Array;
}

export type Store = ReturnType<typeof createStore>;

export function createStore(host: WidgetHost<Traits>) {
  const parts = partSignals<Parts>(host, ["overview", "block", "agreement", "problem"]);
  const traits = traitSignals(host, [
    "r",
    "lam",
    "explainer",
    "score",
    "shown",
    "centred",
    "presenting",
  ]);
  const [{ overview, block: stops }, { r, lam, centred }] = [parts, traits];
  const modelNames = () => overview.value!.models.map(({ name }) => name);

  const typed = signal<Block[]>([]);
  const blocks = computed(() => (stops.value ? [stops.value, ...typed.value] : []));
  /** Where r and λ stand in a block: -1 for one that it lacks. */
  const spotIn = (block: Block) => {
    const [stop, place] = [block.radii.indexOf(r.value), block.lams.indexOf(lam.value)];
    return { block, stop, place };
  };
  const spots = computed(() => blocks.value.map(spotIn).filter(({ stop }) => stop >= 0));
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
  const score = computed(
    () => overview.value!.scores.find(({ key }) => key === traits.score.value)!,
  );
  const series = computed(() =>
    overview.value!.series.findIndex((one) => one.name === traits.explainer.value),
  );
  function astuteness(series: number, model: number) {
    const spot = atBoth.value;
    if (!spot) return undefined;
    const result = spot.block.results[series]![model];
    if (!result) return Number.NaN;
    return result.within[spot.stop]![spot.place]! / result.pairs[spot.stop]!;
  }
  return {
    overview,
    agreement: parts.agreement,
    presenting: traits.presenting,
    stops,
    errors: computed(() => [parts.problem.value, refused.value]),
    ready: computed(() => blocks.value.length > 0 && overview.value !== null),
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
    shown: computed(() => traits.shown.value.map((name) => modelNames().indexOf(name))),
    toggle(name: string) {
      const wanted = (one: string) => traits.shown.value.includes(one) !== (one === name);
      host.setTrait("shown", modelNames().filter(wanted));
    },
    centred,
    /** Each model's stable rank, of the kind that is on show. */
    ranks: computed(
      () => overview.value!.ranks[centred.value ? "stable_rank_centred" : "stable_rank"],
    ),
    /** The model under the pointer. */
    hovered,
    hover(model: number | undefined) {
      hovered.value = model;
    },
    radiusStops: computed(() => mergeStops(...blocks.value.map(({ radii }) => radii))),
    lamStops: computed(() => mergeStops(...blocks.value.map(({ lams }) => lams))),
    radiusKnown: computed(() => atRadius.value !== undefined),

    // The next four are of the explainer in focus.
    has: (model: number) => stops.value!.results[series.value]![model] !== null,
    curve(model: number): Curve | null {
      const { results, lams } = drawnBlock.value;
      const result = results[series.value]![model];
      return result ? { result, stop: drawnStop.value, lams } : null;
    },
    /** Near pairs whose ratio is above λ. */
    breaking(model: number) {
      const spot = atBoth.value;
      if (!spot) return undefined;
      const { pairs, within } = spot.block.results[series.value]![model]!;
      return pairs[spot.stop]! - within[spot.stop]![spot.place]!;
    },
    astuteness: (model: number) => astuteness(series.value, model),
    /** The score on show: undefined while it is on its way, and NaN where there is none. */
    value(series: number, model: number) {
      if (score.value.atLam) return astuteness(series, model);
      const spot = spots.value[0];
      if (!spot) return undefined;
      const result = spot.block.results[series]![model];
      return result ? result.scores[score.value.key]![spot.stop]! : Number.NaN;
    },
    /** Between the rank and the score on show, for the explainer in focus. */
    correlation: computed(() => {
      const { key, atLam } = score.value;
      const spot = atLam ? atBoth.value : spots.value[0];
      if (!spot) return undefined;
      const table = spot.block.correlations[series.value]![Number(centred.value)]![key]!;
      return table[spot.stop]![atLam ? spot.place : 0];
    }),
  };
}
