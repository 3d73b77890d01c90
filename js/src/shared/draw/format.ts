import { format as compile } from "d3-format";

const NONE = "–";
export const MISSING = "missing";
export const PENDING = "…";

const compiled = new Map<string, (value: number) => string>();

function format(specifier: string) {
  if (!compiled.has(specifier)) compiled.set(specifier, compile(specifier));
  return compiled.get(specifier)!;
}

export const count = format(",d");

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A number to a few significant digits, without trailing zeros. */
export function brief(value: number, digits = 3): string {
  if (!Number.isFinite(value)) return NONE;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e6)) return format(`.${digits - 1}~e`)(value);
  return format(size >= 10 ** digits ? ",d" : `,.${digits}~r`)(value);
}

/** A slider's value, written the same wherever it is quoted. */
export const setting = (value: number) => String(Number(value.toPrecision(5)));

/** What was typed, or NaN. Commas between thousands are dropped, and any other is a decimal point. */
export function typedNumber(text: string): number {
  const bare = text.replace(/[\s_]/g, "");
  const grouped = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(bare);
  return bare === "" ? Number.NaN : Number(bare.replaceAll(",", grouped ? "" : "."));
}

/** A feature's value as the user knows it. */
export function featureValue(value: number, levels: string[] | null): string {
  if (Number.isNaN(value)) return MISSING;
  const mayBeYear = Number.isInteger(value) && value >= 1500 && value <= 2200;
  return levels ? levels[value]! : mayBeYear ? String(value) : brief(value, 5);
}

export function share(value: number): string {
  return Number.isFinite(value) ? value.toFixed(3).replace(/^-(?=0\.0+$)/, "") : NONE;
}

/** A percentage that says 0% or 100% only when it is so. */
export function percent(part: number, whole: number): string {
  const text = format(".1~%")(part / whole);
  if (text === "0%" && part > 0) return "<0.1%";
  return text === "100%" && part < whole ? ">99.9%" : text;
}

/** One format for a column of scores: aligned, with two digits or more, and decimals unless huge. */
export function columnFormat(values: number[]): (value: number) => string {
  const smallest = Math.min(...values.filter((value) => value > 0));
  const least = smallest >= 1000 && Number.isFinite(smallest) ? 0 : 3;
  const decimals = Math.max(least, 1 - Math.floor(Math.log10(smallest)));
  const write = format(
    decimals > 6 || values.some((value) => value >= 1e5) ? ".3e" : `,.${decimals}f`,
  );
  return (value) => (Number.isFinite(value) ? write(value).replace("e+0", "") : NONE);
}
