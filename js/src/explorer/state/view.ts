/** How the panels are set. It mirrors `Settings` in `_views/state.py`, and lives in one trait. */

import { computed, type ReadonlySignal } from "@preact/signals";

export interface Settings {
  focus: string | null;
  beside: string | null;
  normalised: boolean;
  vectors: "beeswarm" | "arrows" | null;
  colour: string | null;
  plane: [number, number] | null;
  window: [number, number, number, number] | null;
  tool: "lasso" | "pan";
  pictures: boolean;
  all_scores: boolean;
  tab: string | null;
  more: boolean;
  split: number | null;
  part_score: string;
  radius_score: string;
  difference_score: string;
  agreement_score: string;
  alpha: number;
  noise: number;
  layer: number | null;
  search: string;
  copy: [row: number, change: string] | null;
}

export function viewOf(all: ReadonlySignal<Settings>, save: (settings: Settings) => void) {
  // A signal for each key, so that a change redraws only what reads it.
  const keyed = new Map<string, ReadonlySignal<unknown>>();
  function get<Key extends keyof Settings>(key: Key) {
    if (!keyed.has(key)) {
      const text = computed(() => JSON.stringify(all.value[key]));
      keyed.set(
        key,
        computed(() => JSON.parse(text.value)),
      );
    }
    return keyed.get(key)!.value as Settings[Key];
  }
  const set = (changes: Partial<Settings>) => save({ ...all.peek(), ...changes });
  return {
    get,
    set,
    /** Like `useState`, but the value is shared with Python and every other view. */
    use: <Key extends keyof Settings>(key: Key) =>
      [get(key), (value: Settings[Key]) => set({ [key]: value })] as const,
  };
}
