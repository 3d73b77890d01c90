/** What a rank correlation over a handful of models can and cannot say. */

export interface Evidence {
  rho: number;
  models: number;
  tied: boolean;
  /** The size that chance reaches one time in twenty; NaN if no size is that rare. */
  beyondChance: number;
  /** The sign of the correlation that the heuristic predicts. */
  expectedSign: number;
}

// The correlations arrive in single precision.
const ROUNDING = 1e-6;
// How often a random order of two, three or four models is perfect in one given direction.
const PERFECT_BY_CHANCE = ["half the time", "one time in 6", "one time in 24"];

export function interpretation({ rho, models, tied, beyondChance, expectedSign }: Evidence) {
  if (models < 2) return "A correlation needs at least two models with both a rank and this score.";
  if (Number.isNaN(rho)) {
    return "There is no correlation to take, because the models all tie on one axis. Try another λ or score.";
  }
  const lean = Math.sign(rho) * expectedSign;
  const direction =
    lean > 0
      ? "That is the direction the heuristic predicts"
      : lean < 0
        ? "That is the opposite of what the heuristic predicts"
        : "That leans neither way";
  if (Number.isNaN(beyondChance)) {
    return `${direction}. So few models can neither confirm nor refute it: chance alone puts them in the predicted order ${PERFECT_BY_CHANCE[models - 2]}. Add seeds, depths or activations.`;
  }
  const bar = `about ±${beyondChance.toFixed(2)}${tied ? " (rough, because some models tie)" : ""}`;
  return Math.abs(rho) >= beyondChance - ROUNDING
    ? `${direction}. Chance reaches ${bar} at most one time in 20, so it is unlikely to be luck, unless you searched the settings for it. It shows no cause: depth or activation may drive both.`
    : `${direction}. It could well be chance: with this many models it takes ${bar} to stand out, so it neither confirms nor refutes the heuristic.`;
}
