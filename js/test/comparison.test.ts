import { expect, test } from "vitest";
import { type Evidence, interpretation } from "../src/comparison/interpretation";

const said = (changes: Partial<Evidence>) =>
  interpretation({
    rho: 0,
    models: 6,
    tied: false,
    beyondChance: 31 / 35,
    expectedSign: -1,
    ...changes,
  });

test("a correlation stands out from the bar on, even in single precision", () => {
  expect(said({ rho: Math.fround(-31 / 35) })).toMatch(
    /direction the heuristic.*unlikely to be luck/,
  );
  expect(said({ rho: 0.83 })).toMatch(/opposite.*could well be chance/);
});

test("too few models, or ties throughout, prove nothing", () => {
  expect(said({ rho: -1, models: 3, beyondChance: Number.NaN })).toContain("one time in 6");
  expect(said({ rho: Number.NaN })).toContain("all tie");
});
