import { scaleLinear, scaleLog } from "d3-scale";
import { expect, test } from "vitest";
import { columnTicks, linearTicks, logTicks, slantPx, withRoom } from "../src/shared/draw/axes";
import { brief, columnFormat, featureValue, percent, typedNumber } from "../src/shared/draw/format";
import { insidePolygon, nearestRow, nextRow, spaceOut } from "../src/shared/draw/geometry";
import { rebin } from "../src/shared/draw/histogram";
import { onAxis, withLane } from "../src/shared/draw/lane";
import { panned, WHOLE, zoomed } from "../src/shared/draw/viewport";

const places = {
  x: new Float32Array([10, 19, 21, 60, 150]),
  y: new Float32Array([10, 10, 40, 12, 10]),
  width: 100,
  height: 100,
};

test("numbers are short, and tiny ones are not rounded to nothing", () => {
  expect([0, 0.5, 1234.5, 2e-7, Number.NaN].map((value) => brief(value))).toEqual([
    "0",
    "0.5",
    "1,235",
    "2e-7",
    "–",
  ]);
  expect([12, 0.00042, 0].map(columnFormat([12, 0.00042, 0]))).toEqual([
    "12.00000",
    "0.00042",
    "0.00000",
  ]);
  expect(columnFormat([0, Number.NaN])(0)).toBe("0.000");
  expect(columnFormat([11609.33, 22022])(11609.33)).toBe("11,609");
  expect(columnFormat([3e-9])(3e-9)).toBe("3.000e-9");
  expect([0, 1, 99_999, 100_000].map((part) => percent(part, 100_000))).toEqual([
    "0%",
    "<0.1%",
    ">99.9%",
    "100%",
  ]);
});

test.each([2, 10, 1e3, 1e12])("a log axis over a factor of %d has ticks with room", (factor) => {
  const ticks = logTicks(scaleLog([0.7, 0.7 * factor], [0, 400]), 40);
  expect(ticks.length).toBeGreaterThan(1);
  for (const [k, tick] of ticks.slice(1).entries()) {
    expect(tick.at - ticks[k]!.at).toBeGreaterThanOrEqual(40);
  }
});

test("rows are found by lasso, pointer and arrow key", () => {
  expect(
    insidePolygon(places, [
      [15, 0],
      [70, 0],
      [70, 20],
      [15, 20],
    ]),
  ).toEqual([1, 3]);
  expect(nearestRow(places, [17, 12], 10)).toBe(1);
  expect(nearestRow(places, [90, 90], 10)).toBeUndefined();
  expect(nextRow(places, 1, [1, 0])).toBe(3);
  expect(nextRow(places, 3, [1, 0])).toBeUndefined();
});

test("thinning keeps the earlier of two rows that overlap, across cell borders too", () => {
  expect(spaceOut(places, [1, 0, 2, 3], 15)).toEqual([1, 2, 3]);
});

test("rebinning splits counts and loses none at the ends", () => {
  expect([...rebin([4, 8, 2], (k) => 2 * k - 1.5, 3)]).toEqual([6, 4, 4]);
});

test("zoom holds its anchor still, and the window stays on the plot", () => {
  const view = zoomed(WHOLE, 4, [1, 0.5]);
  expect(view).toEqual({ left: 0.75, top: 0.375, size: 0.25 });
  expect(panned(view, [1, -1])).toEqual({ left: 0.75, top: 0.125, size: 0.25 });
  expect(zoomed(view, 0.01)).toEqual(WHOLE);
});

test("rows that miss an axis's number get a lane before it, which no number labels", () => {
  const { values, lane } = withLane(new Float64Array([0, Number.NaN, 100]));
  expect([...values]).toEqual([0, -15, 100]);
  const ticks = columnTicks({ lane }, scaleLinear([-25, 100], [0, 500]), 80, 11);
  expect(ticks.map(({ label }) => label)).toEqual(["missing", "0", "20", "40", "60", "80", "100"]);
  expect(withLane(new Float64Array([1, 2])).lane).toBeNull();
  expect([2005, 12005].map((value) => featureValue(value, null))).toEqual(["2005", "12,005"]);
  expect([Number.NaN, 0].map((value) => featureValue(value, null))).toEqual(["missing", "0"]);
});

test("typed numbers may have commas between thousands, or for a decimal point", () => {
  const typed = ["1,000", "12,345.5", "0,5", "0,500", "2,25", " 1 000 ", "1e3", "", "1,2,3", "x"];
  const nothing = Number.NaN;
  expect(typed.map(typedNumber)).toEqual([
    1000,
    12345.5,
    0.5,
    0.5,
    2.25,
    1000,
    1000,
    nothing,
    nothing,
    nothing,
  ]);
});

test("numbers that would touch are thinned, and categories are slanted but all kept", () => {
  const numbers = linearTicks(scaleLinear([0, 80_000], [0, 160]), 40);
  expect(withRoom(numbers).map(({ label }) => label)).toEqual(["0", "40,000", "80,000"]);
  const levels = ["owner", "parents", "private", "rent", "other", "ignore"];
  const across = (width: number) =>
    columnTicks({ levels }, scaleLinear([-1, 6], [0, width]), 80, 20);
  expect(across(140).map(({ label }) => label)).toEqual(levels);
  expect([slantPx(across(140)) > 0, slantPx(across(500))]).toEqual([true, 0]);
});

test("the rows of one category are spread, and stay nearest to it", () => {
  const { values } = onAxis({ values: new Uint8Array(50).fill(1), levels: ["a", "b"] }, "x");
  expect(new Set(values).size).toBe(50);
  expect(new Set([...values].map(Math.round))).toEqual(new Set([1]));
});
