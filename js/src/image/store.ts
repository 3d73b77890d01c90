/** The state that all views of one widget share. */

import { computed, signal } from "@preact/signals";
import { least, range } from "d3-array";
import { pictureImage } from "../shared/draw/raster";
import type { WidgetHost } from "../shared/host/host";
import { partSignals, traitSignals } from "../shared/host/signals";
import { outlines } from "./outline";
import type { Fit, Parts, Probe, Traits } from "./payload";

const shows = (fit: Fit, sample: number, id: number) =>
  ((fit.masks[sample]![id >> 3]! >> (id & 7)) & 1) > 0;

/** The superpixels that a plotted sample hides. */
export function hiddenIn(fit: Fit, sample: number): number[] {
  return range(fit.weights[0]!.length).filter((id) => !shows(fit, sample, id));
}

export const proximity = (distance: number, sigma: number) => Math.exp(-((distance / sigma) ** 2));

function surrogateAt(fit: Fit, k: number) {
  // A K beyond those sent has the nearest below it as a stand-in, until Python answers.
  const at = fit.ks.filter((sent) => sent <= k).length - 1;
  const [weights, intercept] = [fit.weights[at]!, fit.intercepts[at]!];
  const regions = range(weights.length)
    .filter((id) => weights[id] !== 0)
    .sort((one, other) => Math.abs(weights[other]!) - Math.abs(weights[one]!));
  const sum = (shown: (id: number) => boolean) =>
    regions.reduce((total, id) => total + (shown(id) ? weights[id]! : 0), intercept);
  return {
    weights,
    intercept,
    regions,
    knot: fit.knots[at]!,
    rSquared: fit.rSquared[at]!,
    without: (hidden: number[]) => sum((id) => !hidden.includes(id)),
    atSample: (sample: number) => sum((id) => shows(fit, sample, id)),
  };
}

export type Surrogate = ReturnType<typeof surrogateAt>;

export function createStore(host: WidgetHost<Traits>) {
  const parts = partSignals<Parts>(host, [
    "subject",
    "cut",
    "fit",
    "probe",
    "saved",
    "status",
    "problem",
  ]);
  const traits = traitSignals(host, [
    "k",
    "sigma",
    "samples",
    "segments",
    "hidden",
    "presenting",
    "_column",
  ]);
  const { subject, cut, saved } = parts;
  const live = computed(() => host.link.value === "live");
  // A page is given only the public traits.
  const column = computed(() => traits._column.value ?? parts.fit.value?.column);
  const fit = computed(() => {
    const own = saved.value?.classes.find((one) => one.column === column.value);
    const found = own?.fits.find((one) => one.sigma === traits.sigma.value);
    return found ? { ...parts.fit.value!, ...found, values: own!.values } : parts.fit.value;
  });
  /** Without Python, a value moves to the nearest for which there is a fit. */
  const reachable = (value: number, held: number[]) =>
    live.value ? value : least(held, (one) => Math.abs(one - value))!;

  /** The model's answer with these superpixels hidden, if it is here. */
  function probeFor(hidden: number[]): Probe | undefined {
    const same = (other: number[]) => other.join() === hidden.join();
    const probe = [parts.probe.value, ...(saved.value?.probes ?? [])].find(
      (one) => one && same(one.hidden),
    );
    const shown = fit.value;
    if (probe || shown?.column !== column.value) return probe ?? undefined;
    const sample = range(shown.masks.length).find((one) => same(hiddenIn(shown, one)));
    if (sample === undefined) return undefined;
    const [top = shown.column, largest = 0] = saved.value?.tops.map((all) => all[sample]!) ?? [];
    return { hidden, top, outputs: { [top]: largest, [shown.column]: shown.values[sample]! } };
  }

  return {
    ...parts,
    ...traits,
    host,
    live,
    column,
    fit,
    prediction: computed(() => probeFor(traits.hidden.value)),
    set: host.setTrait,
    setK: (k: number) => host.setTrait("k", reachable(k, fit.value?.ks ?? [k])),
    setSigma: (sigma: number) =>
      host.setTrait("sigma", reachable(sigma, saved.value?.sigmas ?? [traits.sigma.value])),
    /** The superpixel under the pointer, in any panel. */
    pointed: signal<number | null>(null),
    image: computed(() => {
      const picture = subject.value?.picture;
      return picture && pictureImage(picture, picture.pixels);
    }),
    outlines: computed(() =>
      subject.value && cut.value
        ? outlines(cut.value.labels, subject.value.picture.width, cut.value.inert.length)
        : [],
    ),
    surrogate: computed(() => fit.value && surrogateAt(fit.value, traits.k.value)),
    /** Whether the fit on show was made for other settings. */
    stale: computed(
      () =>
        cut.value?.segments !== traits.segments.value ||
        fit.value?.column !== column.value ||
        fit.value.sigma !== traits.sigma.value ||
        fit.value.samples !== traits.samples.value ||
        !fit.value.ks.includes(traits.k.value),
    ),
    toggle(id: number) {
      // The superpixels on show are about to be replaced, so this one's number means nothing.
      if (cut.value?.segments !== traits.segments.value) return;
      const hidden = traits.hidden.value;
      const others = hidden.filter((other) => other !== id);
      const added = others.length === hidden.length ? [id] : [];
      const next = [...others, ...added].sort((one, other) => one - other);
      // A page starts afresh where it has no answer for the mix.
      host.setTrait("hidden", saved.value && !probeFor(next) ? added : next);
    },
  };
}

export type Store = ReturnType<typeof createStore>;
