/** What Python sends, as signals that a store can read. */

import { type Signal, signal } from "@preact/signals";
import type { WidgetHost } from "./host";

type Signals<Values> = { [Name in keyof Values]: Signal<Values[Name]> };

/** A signal for each of the parts in `names`: null until it arrives. */
export function partSignals<Parts>(
  host: Pick<WidgetHost<never>, "watchParts">,
  names: (keyof Parts)[],
) {
  const parts = Object.fromEntries(names.map((name) => [name, signal<unknown>(null)]));
  host.watchParts((name, part) => {
    if (name in parts) parts[name]!.value = part;
  });
  return parts as Signals<{ [Name in keyof Parts]: Parts[Name] | null }>;
}

export function traitSignals<Traits>(host: WidgetHost<Traits>, names: (keyof Traits & string)[]) {
  const traits = Object.fromEntries(names.map((name) => [name, signal<unknown>()]));
  for (const name of names) {
    host.watchTrait(name, (value) => {
      traits[name]!.value = value;
    });
  }
  return traits as Signals<Traits>;
}
