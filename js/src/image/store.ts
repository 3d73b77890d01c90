/** The state that all views of one widget share. */

import { computed, type Signal, signal } from "@preact/signals";
import { range } from "d3-array";
import { pictureImage } from "../draw/raster";
import type { WidgetHost } from "../host/host";
import { outlines } from "./outline";
import type { Fit, Parts, Traits } from "./payload";

type Signals<Values> = { [Name in keyof Values]: Signal<Values[Name]> };

function signals<Values>(names: (keyof Values)[]) {
  return Object.fromEntries(names.map((name) => [name, signal(null)])) as Signals<Values>;
}

/** The superpixels that a plotted sample hides. */
export function hiddenIn(fit: Fit, sample: number): number[] {
  const bits = fit.masks[sample]!;
  return range(fit.weights[0]!.length).filter((id) => !((bits[id >> 3]! >> (id & 7)) & 1));
}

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
    atSample: (sample: number) => sum((id) => ((fit.masks[sample]![id >> 3]! >> (id & 7)) & 1) > 0),
  };
}

export type Surrogate = ReturnType<typeof surrogateAt>;

export function createStore(host: WidgetHost<Traits>) {
  const parts = signals<{ [Name in keyof Parts]: Parts[Name] | null }>([
    "subject",
    "cut",
    "fit",
    "probe",
    "status",
    "problem",
  ]);
  const traits = signals<Traits>(["k", "sigma", "samples", "segments", "hidden", "_column"]);
  host.watchParts((name, part) => {
    if (name in parts) parts[name as keyof Parts].value = part as never;
  });
  for (const name of Object.keys(traits) as (keyof Traits)[]) {
    host.watchTrait(name, (value) => {
      traits[name].value = value as never;
    });
  }
  const { subject, cut, fit } = parts;

  return {
    ...parts,
    ...traits,
    set: host.setTrait,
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
        fit.value?.column !== traits._column.value ||
        fit.value.sigma !== traits.sigma.value ||
        fit.value.samples !== traits.samples.value ||
        !fit.value.ks.includes(traits.k.value),
    ),
    toggle(id: number) {
      const hidden = traits.hidden.value;
      const next = hidden.includes(id) ? hidden.filter((other) => other !== id) : [...hidden, id];
      host.setTrait(
        "hidden",
        next.sort((one, other) => one - other),
      );
    },
  };
}

export type Store = ReturnType<typeof createStore>;
