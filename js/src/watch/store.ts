/** The state that all views of one watch share. Every number is looked up, so none waits. */

import { computed, signal } from "@preact/signals";
import { bisectRight, extent } from "d3-array";
import { seriesColour, type Theme } from "../shared/draw/theme";
import type { WidgetHost } from "../shared/host/host";
import { traitSignals } from "../shared/host/signals";
import { mergeStops, nearestIndex } from "../shared/stops";
import type { Frame, Overview, Result, Timeline, Traits } from "./payload";

/** One explainer of one run. */
export interface Track {
  run: number;
  name: string;
  label: string;
  /** Its colour and marker: the explainer's, or among several runs the run's. */
  slot: number;
}

export const colourOf = (theme: Theme, { slot }: Track) => seriesColour(theme, slot);

export const resultOf = (frame: Frame | undefined, name: string) =>
  frame?.results.find((one) => one.name === name);

export function within(result: Result, stop: number, place: number): number {
  const counts = result.within[stop]!;
  if (place === 0) return result.unchanged[stop]!;
  return counts[Math.max(0, Math.min(counts.length - 1, place - result.first))]!;
}

export type Store = ReturnType<typeof createStore>;

export function createStore(host: WidgetHost<Traits>) {
  const traits = traitSignals(host, ["r", "lam", "shown_step", "explainer", "presenting"]);
  const parts = signal<Record<string, unknown>>({});
  host.watchParts((name, part) => {
    parts.value = { ...parts.peek(), [name]: part };
  });
  const overview = computed(() => parts.value.overview as Overview | undefined);
  const timeline = computed(() => parts.value.timeline as Timeline | undefined);
  const runs = computed(() =>
    (timeline.value?.runs ?? []).map(({ name, slots }) => ({
      name,
      frames: slots.map((slot) => parts.value[`frame:${slot}`] as Frame),
    })),
  );
  const frames = computed(() => runs.value.flatMap((run) => run.frames));
  const steps = computed(() => mergeStops(frames.value.map(({ step }) => step)));
  const step = computed(
    () => steps.value[nearestIndex(steps.value, traits.shown_step.value ?? steps.value.at(-1)!)]!,
  );
  const stop = computed(() => nearestIndex(overview.value!.radii, traits.r.value ?? 0));
  const place = computed(() => nearestIndex(overview.value!.lams, traits.lam.value ?? 0));
  const focus = computed(() => {
    const { series } = overview.value!;
    return series.find(({ name }) => name === traits.explainer.value) ?? series[0]!;
  });
  /** The first and last λ stop at which any curve moves, so that the axis holds for all steps. */
  const span = computed(() => {
    const rising = frames.value.flatMap((one) => one.results);
    const ends = rising.flatMap(({ first, within }) =>
      within[0]!.length > 1 ? [first, first + within[0]!.length - 1] : [],
    );
    const last = overview.value!.lams.length - 1;
    const [low = last / 2, high = low] = extent(place.value ? [...ends, place.value] : ends);
    return [Math.max(1, Math.floor(low) - 2), Math.min(last, Math.ceil(high) + 2)] as const;
  });
  return {
    host,
    presenting: traits.presenting,
    problem: computed(() => parts.value.problem as string | undefined),
    overview,
    timeline,
    runs,
    steps,
    step,
    following: computed(() => traits.shown_step.value === null),
    /** The last step follows training. */
    showStep(wanted: number) {
      const nearest = steps.peek()[nearestIndex(steps.peek(), wanted)]!;
      host.setTrait("shown_step", nearest === steps.peek().at(-1) ? null : nearest);
    },
    stop,
    place,
    span,
    r: computed(() => overview.value!.radii[stop.value]!),
    lam: computed(() => overview.value!.lams[place.value]!),
    /** A typed value moves to the nearest stop, as the kernel is likely to be busy training. */
    slide(name: "r" | "lam", value: number) {
      const held = overview.peek()![name === "r" ? "radii" : "lams"];
      host.setTrait(name, held[nearestIndex(held, value)]!);
    },
    focus,
    /** By run: its latest kept frame up to the step on show. */
    shown: computed(() =>
      runs.value.map(({ frames }) => {
        const own = frames.map((one) => one.step);
        return frames[bisectRight(own, step.value) - 1];
      }),
    ),
    tracks: computed((): Track[] =>
      runs.value.length > 1
        ? runs.value.map((one, run) => ({ ...focus.value, run, label: one.name, slot: run }))
        : overview.value!.series.map((one) => ({ ...one, run: 0, label: one.title })),
    ),
    astuteness: (result?: Result) =>
      result ? within(result, stop.value, place.value) / result.pairs[stop.value]! : Number.NaN,
  };
}
