import { extent } from "d3-array";
import type { Point } from "./hooks";

/** A window on the whole plot, in shares of its width and height from the top left. */
export interface Viewport {
  left: number;
  top: number;
  size: number;
}

export const WHOLE: Viewport = { left: 0, top: 0, size: 1 };
const SMALLEST_SIZE = 1 / 512;

function confined({ left, top, size }: Viewport): Viewport {
  const confine = (start: number) => Math.max(0, Math.min(1 - size, start));
  return { left: confine(left), top: confine(top), size };
}

/** Magnify, keeping still the point `anchor`, given in shares of the window. */
export function zoomed(view: Viewport, factor: number, anchor: Point = [0.5, 0.5]): Viewport {
  const size = Math.max(SMALLEST_SIZE, Math.min(1, view.size / factor));
  const shrink = view.size - size;
  return confined({
    left: view.left + anchor[0] * shrink,
    top: view.top + anchor[1] * shrink,
    size,
  });
}

/** Move the window by shares of its own size. */
export function panned(view: Viewport, [right, down]: Point): Viewport {
  return confined({
    ...view,
    left: view.left + right * view.size,
    top: view.top + down * view.size,
  });
}

/** The range of the values, with room at both ends for markers and arrows. */
export function paddedExtent(values: Iterable<number>): [number, number] {
  const [low = 0, high = 0] = extent(values);
  const padding = 0.08 * (high - low) || 0.5;
  return [low - padding, high + padding];
}

/** The part of `[from, to]` that starts at the share `start` and spans the share `size`. */
export function windowOn([from, to]: [number, number], start: number, size: number) {
  return [from + start * (to - from), from + (start + size) * (to - from)];
}
