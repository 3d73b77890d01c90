import { format } from "d3-format";
import { brief } from "../shared/draw/format";
import type { Subject } from "./payload";

/** An output of the model or the surrogate. Probabilities line up at three decimals. */
export function outputText(subject: Subject, value: number): string {
  if (subject.quantity !== "probability") return brief(value);
  return value > 0 && value < 0.0005 ? "<0.001" : format(".3f")(value);
}

/** One format for a list of weights, with three digits of the largest, so that they line up. */
export function signedFormat(largest: number) {
  const decimals = 2 - Math.floor(Math.log10(largest));
  const usual = format(decimals > 6 || decimals < -3 ? "+.2e" : `+,.${Math.max(0, decimals)}f`);
  // A weight that would round to nothing keeps one digit.
  return (weight: number) => (/[1-9]/.test(usual(weight)) ? usual : format("+.0e"))(weight);
}

export const signName = (weight: number) => (weight > 0 ? "for" : "against");

export const clamped = (value: number, least: number, most = Infinity) =>
  Math.min(most, Math.max(least, Math.round(value)));
