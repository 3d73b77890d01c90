import { interpolateRgb, piecewise, quantize } from "d3-interpolate";
import { createContext } from "preact";
import { useContext } from "preact/hooks";

export interface Theme {
  name: "light" | "dark";
  /** How many screen pixels one CSS pixel takes, before the screen's own density. */
  zoom: number;
  ink: string;
  paper: string;
  muted: string;
  /** Kept for pairs that break λ, and used for nothing else. */
  alarm: string;
  series: string[];
  classes: string[];
  sequential: (t: number) => string;
  diverging: (t: number) => string;
}

/** A function from 0..1 to one of 255 colours, all mixed once: a slider asks for each every frame. */
function ramp(colours: string) {
  const steps = quantize<string>(piecewise(interpolateRgb, colours.split(" ")), 255);
  return (t: number) => steps[Math.round(254 * Math.max(0, Math.min(1, t)))]!;
}

// Series follow Okabe and Ito's colour-blind-safe set, and classes are greyer, so that arrows stand
// out from them. The sequential ramps are stretches of viridis that run away from the page's colour.
const LIGHT: Theme = {
  name: "light",
  zoom: 1,
  ink: "#1c2330",
  paper: "#ffffff",
  muted: "#9aa2af",
  alarm: "#d92b3a",
  series: ["#0072b2", "#dd8a00", "#009e73", "#b95fa0", "#3fa7dc", "#8a6a3b", "#6b5fd0", "#879400"],
  classes: "#463c85 #b79a55 #5f9ea6 #a8678f #8fb2dc #3d7450 #d39578 #772a4d #8f9448 #6d7685".split(
    " ",
  ),
  sequential: ramp("#a8d02c #52bf68 #21a585 #2a788e #414487 #440154"),
  diverging: ramp("#15508f #6aaed6 #f6f6f4 #f2a254 #a8420a"),
};

const DARK: Theme = {
  name: "dark",
  zoom: 1,
  ink: "#e8ebf0",
  paper: "#111111",
  muted: "#6b7380",
  alarm: "#ff6470",
  series: ["#56aef0", "#f2ac2e", "#2fc79b", "#e08cc6", "#9adcf5", "#c4a06a", "#a198f5", "#c3cf45"],
  classes: "#9d93de #d6c28b #74b5bc #cf94b9 #aac8ee #6aa981 #e3aa90 #b8628a #adb265 #9fa8b6".split(
    " ",
  ),
  sequential: ramp("#414487 #2a788e #22a884 #7ad151 #fde725"),
  diverging: ramp("#b5e0ff #2f83c9 #1d1f23 #cf7420 #ffdca3"),
};

export const ThemeContext = createContext(LIGHT);
export const useTheme = () => useContext(ThemeContext);

export const cycle = <Item>(items: Item[], position: number) => items[position % items.length]!;

export function seriesColour(theme: Theme, slot: number | null): string {
  return slot === null ? theme.ink : cycle(theme.series, slot);
}

const parsed = new Map<string, [number, number, number]>();

/** Red, green and blue of a colour written as `#rrggbb` or `rgb(…)`. */
export function channels(colour: string): [number, number, number] {
  if (!parsed.has(colour)) parsed.set(colour, parse(colour));
  return parsed.get(colour)!;
}

function parse(colour: string): [number, number, number] {
  const [red = 0, green = 0, blue = 0] = colour.startsWith("#")
    ? [1, 3, 5].map((start) => Number.parseInt(colour.slice(start, start + 2), 16))
    : (colour.match(/[\d.]+/g) ?? []).map(Number);
  return [red, green, blue];
}

export const inJupyterLab = () =>
  document.body.dataset.jpThemeLight !== undefined && !document.body.dataset.vscodeThemeKind;

/** VS Code, JupyterLab and Colab say which theme is on. Other pages show it in their text. */
export function pageTheme(element: Element): Theme {
  const { vscodeThemeKind, jpThemeLight } = document.body.dataset;
  if (vscodeThemeKind) return vscodeThemeKind.endsWith("light") ? LIGHT : DARK;
  if (jpThemeLight !== undefined) return jpThemeLight === "false" ? DARK : LIGHT;
  if (document.documentElement.getAttribute("theme") === "dark") return DARK;
  const [, green] = channels(getComputedStyle(element).color);
  return green > 150 ? DARK : LIGHT;
}
