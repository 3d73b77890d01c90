import { signal } from "@preact/signals";
import { afterEach, expect, test, vi } from "vitest";
import { pacing, TEXT_PAUSE_MS } from "../src/explorer/state/pacing";

afterEach(() => vi.useRealTimers());

test("text follows the first move at once, later ones after a pause, and then rests", () => {
  vi.useFakeTimers();
  const [r, lam] = [signal(1), signal(Number.NaN)];
  const paced = pacing(r, lam);
  const move = (to: number) => {
    r.value = to;
    paced.moved();
    return paced.r.value;
  };
  expect([2, 3, 4].map(move)).toEqual([2, 2, 2]);
  vi.advanceTimersByTime(TEXT_PAUSE_MS);
  expect(paced.r.value).toBe(4);
  expect(move(5)).toBe(4);
  vi.advanceTimersByTime(2 * TEXT_PAUSE_MS);
  expect(paced.r.value).toBe(5);
  expect(vi.getTimerCount()).toBe(0);
  lam.value = 0.5;
  expect(paced.lam.value).toBe(0.5);
});
