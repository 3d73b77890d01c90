import { expect, test } from "vitest";
import { signedFormat } from "../src/image/numbers";
import { outlines } from "../src/image/outline";

/** The shoelace formula, in which a hole counts against its region. */
function area(path: string): number {
  let twice = 0;
  for (const ring of path.split("Z").filter(Boolean)) {
    const points = ring.match(/\d+ \d+/g)!.map((point) => point.split(" ").map(Number));
    points.forEach(([x, y], k) => {
      const [nextX, nextY] = points[(k + 1) % points.length]!;
      twice += x! * nextY! - nextX! * y!;
    });
  }
  return twice / 2;
}

test("an outline encloses just its own pixels, with holes, islands and touching corners", () => {
  const labels = [...("00002" + "01020" + "00011" + "20110")].map(Number);
  const pixels = [0, 1, 2, 3].map((label) => labels.filter((own) => own === label).length);
  expect(outlines(labels, 5, 4).map(area)).toEqual(pixels);
});

test("weights share the decimals of the largest", () => {
  expect([0.2, -0.0904].map(signedFormat(0.2))).toEqual(["+0.200", "−0.090"]);
  expect([-0.00003, 0.0004].map(signedFormat(0.2))).toEqual(["−3e-5", "+4e-4"]);
  expect(signedFormat(1234)(-56.7)).toBe("−57");
  expect(signedFormat(3e-9)(3e-9)).toBe("+3.00e-9");
});
