/** Numbers that change with every frame cannot be read, and laying them out slows a drag. */

import { computed, type ReadonlySignal, signal } from "@preact/signals";

export const TEXT_PAUSE_MS = 80;

/** Copies of `r` and `lam` that follow a first move at once, and later ones after a pause. */
export function pacing(r: ReadonlySignal<number>, lam: ReadonlySignal<number>) {
  const held = signal<{ r: number; lam: number }>();
  function hold() {
    const now = { r: r.peek(), lam: lam.peek() };
    held.value = now;
    setTimeout(() => {
      if (Object.is(now.r, r.peek()) && Object.is(now.lam, lam.peek())) held.value = undefined;
      else hold();
    }, TEXT_PAUSE_MS);
  }
  return {
    r: computed(() => held.value?.r ?? r.value),
    lam: computed(() => held.value?.lam ?? lam.value),
    moved: () => held.peek() || hold(),
  };
}
