import { expect, test } from "vitest";
import { curvePoints } from "../src/explorer/panels/curves";
import { topTenth } from "../src/explorer/panels/distributions";
import { contrast, rankFeatures } from "../src/explorer/panels/inspector/feature-bars";
import { shownPair } from "../src/explorer/panels/inspector/subject";
import { areaUpTo, countWithin, neighboursOf, sliceAt } from "../src/explorer/state/lookup";
import type { Grid, Series } from "../src/explorer/state/payload";
import { createStore, type Traits } from "../src/explorer/state/store";
import type { WidgetHost } from "../src/shared/host/host";

const floats = (...values: number[]) => new Float64Array(values);

/** Rows at 0, 1 and 3, explained as 0, 2 and 3: the ratios are 2, 1 and 0.5. */
function grid(radii: [number, number]): Grid {
  const levels = [new Uint8Array([255, 255, 0]), new Uint8Array([255, 255, 128])];
  const score = floats(2, 2);
  return {
    counts: {
      radii: floats(...radii),
      lams: floats(0, 0.4, 0.5, 1, 1.5, 2),
      within: [floats(0, 0, 0, 0, 0, 1), floats(0, 0, 1, 2, 2, 3)],
      sums: [floats(0, 0, 0, 0, 0, 2), floats(0, 0, 0.5, 1.5, 1.5, 3.5)],
    },
    pairs: floats(1, 3),
    lamRange: [0.5, 2],
    rowsCounted: new Uint32Array([2, 3]),
    scores: {
      normalised_astuteness: floats(0, 5 / 12),
      mean_ratio: floats(2, 7 / 6),
      max_ratio: score,
      locality: score,
      mean_lle: score,
      mean_as: score,
    },
    intervals: { locality: [score, score], mean_ratio: [score, score] },
    outliers: { pairs: [0, 0], row: [-1, -1], scoreWithout: score },
    levels: { lle: levels, as: levels },
    levelRange: [0.5, 2],
    worst: {
      kept: 2,
      i: new Uint32Array([0, 0, 1]),
      j: new Uint32Array([1, 2, 2]),
      distance: floats(1, 3, 2),
      ratio: floats(2, 1, 0.5),
      partners: null,
      firstStop: new Uint8Array([0, 1, 1]),
      cumulative: true,
    },
  };
}

const series = { name: "mine", slot: 0, grid: grid([1, 3.5]) } as Series;
const slice = sliceAt(series, undefined, 3.5);

test("a slice lists only the kept pairs that are near", () => {
  expect(sliceAt(series, undefined, 1).worst).toEqual([{ i: 0, j: 1, distance: 1, ratio: 2 }]);
  expect(slice.worst.map(({ ratio }) => ratio)).toEqual([2, 1]);
});

test("a count is given only where the table settles it", () => {
  const counts = [0, 0.2, 0.45, 0.5, 1.2, 1.7, 2, 99].map((lam) => countWithin(slice, lam));
  expect(counts).toEqual([0, 0, undefined, 1, 2, undefined, 3, 3]);
  const typed = {
    radii: floats(1, 3.5),
    lams: floats(1.7),
    within: [floats(0), floats(2)],
    sums: [],
  };
  expect(countWithin(slice, 1.7, typed)).toBe(2);
  expect(countWithin(slice, 1.8, typed)).toBeUndefined();
});

test("the area up to λ is 1 − mean(min(ratio, λ)) ÷ λ wherever the table settles it", () => {
  for (const lam of [0.2, 0.5, 1, 1.2, 2, 99]) {
    const clipped = [2, 1, 0.5].reduce((sum, ratio) => sum + Math.min(ratio, lam), 0);
    expect(areaUpTo(slice, lam)).toBeCloseTo(1 - clipped / 3 / lam, 12);
  }
  expect(areaUpTo(slice, 1.7)).toBeUndefined();
});

test("sampled points belong to their own radius alone", () => {
  const own = grid([1, 3.5]);
  own.worst.cumulative = false;
  const { worst } = sliceAt({ ...series, grid: own }, undefined, 3.5);
  expect(worst.map(({ ratio }) => ratio)).toEqual([1, 0.5]);
});

test("the store shows no number for a new radius until Python has sent it", () => {
  let sendPart: (name: string, part: unknown) => void = () => {};
  const _settings = { focus: null } as Traits["_settings"];
  const traits = { r: 3, lam: 1, selection: [], presenting: false, _settings };
  const store = createStore({
    watchParts(listener) {
      sendPart = listener;
    },
    watchTrait: (name, listener) => listener(traits[name]),
  } as WidgetHost<Traits>);
  expect(store.ready.value).toBe(false);
  sendPart("series:mine", series);
  sendPart("status", { names: ["mine"] });
  expect(store.ready.value).toBe(true);
  expect(store.score(store.active.value, "astuteness")).toBeUndefined();
  sendPart("typed:mine", { grid: grid([1.5, 3]), counts: null });
  expect(store.score(store.active.value, "astuteness")).toBe(2 / 3);
  expect(store.breaking(store.active.value)).toBe(1);
});

test("neighbours are read from the condensed triangle", () => {
  // Pairs in order: 01, 02, 03, 12, 13, 23.
  const table = { radii: floats(1, 2), firstStop: new Uint8Array([0, 1, 2, 2, 0, 1]) };
  expect([0, 1, 2, 3].map((row) => neighboursOf(table, 4, row, 2))).toEqual([
    [1, 2],
    [0, 3],
    [0, 3],
    [1, 2],
  ]);
  expect(neighboursOf(table, 4, 3, 1)).toEqual([1]);
  expect(neighboursOf(table, 4, 3, 1.5)).toBeUndefined();
});

test("a normalised curve ends at the largest ratio", () => {
  expect(curvePoints(slice, [], true)).toEqual([
    [0, 0],
    [0.2, 0],
    [0.25, 1 / 3],
    [0.5, 2 / 3],
    [0.75, 2 / 3],
    [1, 1],
  ]);
});

test("a selection points to the worst pair that it touches, or to itself", () => {
  const shown = [[], [2], [2, 0], [1, 2]].map((rows) => shownPair(slice.worst, rows)?.ratio);
  expect(shown).toEqual([2, 1, 1, undefined]);
});

test("features are ranked by the size of their change, and found by name", () => {
  const [titles, changes] = [
    ["Age", "income", "wage"],
    contrast([
      [1, 1, 1],
      [2, -4, 3],
    ]),
  ];
  expect(rankFeatures(titles, changes, "")).toEqual([1, 2, 0]);
  expect(rankFeatures(titles, changes, " AGE")).toEqual([2, 0]);
});

test("the top tenth leaves out rows with no neighbour", () => {
  expect(topTenth(new Uint8Array([0, 0, 100, 9, 20, 100]))).toEqual([2, 5]);
  expect(topTenth(new Uint8Array(3))).toEqual([]);
});
