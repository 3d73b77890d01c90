import { brief } from "../draw/format";
import type { Subject } from "./payload";

/** An output of the model or the surrogate. Probabilities line up at three decimals. */
export function outputText(subject: Subject, value: number): string {
  if (subject.quantity !== "probability") return brief(value);
  return value > 0 && value < 0.0005 ? "<0.001" : value.toFixed(3).replace("-", "−");
}

export const signed = (value: number) => `${value > 0 ? "+" : ""}${brief(value, 2)}`;

export const signName = (weight: number) => (weight > 0 ? "for" : "against");

/** Ascending stops for a slider, with its present value among them. */
export function stopsWith(value: number, stops: number[]): number[] {
  return [...new Set([...stops, value])].sort((one, other) => one - other);
}

export const clamped = (value: number, least: number, most = Infinity) =>
  Math.min(most, Math.max(least, Math.round(value)));
