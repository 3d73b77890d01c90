import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { count, setting, typedNumber } from "../draw/format";
import { type Bar, barsPath } from "../draw/histogram";
import { mergeStops } from "../stops";

interface SliderProps {
  label: string;
  symbol: string;
  /** What it sets, in a few plain words. */
  meaning?: string;
  /** `value` is a stop too, even if it is not among these. */
  stops: number[];
  value: number;
  onChange(value: number): void;
  /** The least and the most that can be typed. */
  limits?: [number, number];
  /** A histogram to stand on the track. Its bars start and end at stops. */
  bars?: Bar[];
  /** Whether the bars above the value are drawn as a warning. */
  alarm?: boolean;
  /** Each stop runs the model, so there is no button to sweep through them. */
  costly?: boolean;
  colour?: string;
  landmark?: { value: number; label: string };
  children: ComponentChildren;
}

const [TRACK_WIDTH, BAR_HEIGHT] = [1000, 30];

/** A box that takes any number within its limits, and says so when it is given something else. */
function ValueBox({ symbol, value, onChange, limits }: SliderProps) {
  const [least, most] = limits ?? [0, Number.MAX_VALUE];
  const wanted = limits ? ` from ${count(least)} to ${count(most)}` : ", 0 or more";
  const [draft, setDraft] = useState<{ text: string; replaces: number; refused?: boolean }>();
  const current = draft?.replaces === value ? draft : undefined;
  const commit = () => {
    if (!current) return;
    const typed = typedNumber(current.text);
    if (!(typed >= least && typed <= most)) return setDraft({ ...current, refused: true });
    setDraft(undefined);
    onChange(typed);
  };
  return (
    <span class="xw-value">
      {current?.refused && <span role="alert">Enter a number{wanted}</span>}
      <input
        type="text"
        inputMode="decimal"
        aria-label={`Value of ${symbol}`}
        aria-invalid={current?.refused}
        value={current?.text ?? setting(value)}
        onInput={(event) => setDraft({ text: event.currentTarget.value, replaces: value })}
        onBlur={commit}
        onKeyDown={({ key }) => {
          if (key === "Enter") commit();
          if (key === "Escape") setDraft(undefined);
        }}
      />
    </span>
  );
}

// However many stops there are, a sweep takes about this long: time enough to talk over.
const SWEEP_MS = 9000;
const LONGEST_STEP_MS = 700;

/** Steps up through the stops. It halts at the last, or when something else moves the slider. */
function PlayButton({ symbol, stops, value, onChange }: SliderProps) {
  const [playing, setPlaying] = useState(false);
  const expected = useRef(value);
  const stepTo = (next: number) => {
    expected.current = next;
    onChange(next);
  };
  useEffect(() => {
    if (!playing) return;
    const next = stops.find((stop) => stop > value);
    if (next === undefined || value !== expected.current) return setPlaying(false);
    const pause = Math.min(LONGEST_STEP_MS, SWEEP_MS / stops.length);
    const timer = setTimeout(() => stepTo(next), pause);
    return () => clearTimeout(timer);
  }, [playing, value]);
  const toggle = () => {
    if (!playing) stepTo(value < stops.at(-1)! ? value : stops[0]!);
    setPlaying(!playing);
  };
  const label = playing ? `Stop sweeping ${symbol}` : `Sweep ${symbol}`;
  return (
    <button type="button" class="xw-play" aria-label={label} title={label} onClick={toggle}>
      <svg viewBox="0 0 10 10" aria-hidden="true">
        <path d={playing ? "M1.5,1h2.5v8H1.5ZM6,1h2.5v8H6Z" : "M2.5,.8 9.3,5 2.5,9.2Z"} />
      </svg>
    </button>
  );
}

/** A native range input that moves from stop to stop, under a histogram of what it cuts. */
export function Slider(props: SliderProps) {
  const { label, value, onChange, bars = [], colour = "var(--xw-ink)", landmark } = props;
  const stops = mergeStops(props.stops, [value]);
  const shares = new Map(stops.map((stop, k) => [stop, k / Math.max(1, stops.length - 1)]));
  const tallest = Math.max(...bars.map(({ height }) => height));
  const path = (chosen: Bar[]) =>
    barsPath(
      chosen.map(({ from, to, height }) => {
        const [left, right] = [shares.get(from)! * TRACK_WIDTH, shares.get(to)! * TRACK_WIDTH];
        const gap = Math.min(2, 0.1 * (right - left));
        return { from: left + gap, to: right - gap, height: (BAR_HEIGHT * height) / tallest };
      }),
      BAR_HEIGHT,
    );
  return (
    <div class="xw-slider" style={{ "--xw-accent": colour }}>
      <div class="xw-slider-head">
        <span class="xw-slider-name">{label}</span>
        {props.meaning && <span class="xw-slider-meaning">{props.meaning}</span>}
        {!props.costly && <PlayButton {...props} stops={stops} />}
        <ValueBox {...props} />
      </div>
      <div class="xw-slider-bars">
        <svg
          viewBox={`0 0 ${TRACK_WIDTH} ${BAR_HEIGHT}`}
          preserveAspectRatio="none"
          aria-hidden="true"
        >
          <path class="xw-bars-inside" d={path(bars.filter(({ to }) => to <= value))} />
          <path
            class={props.alarm ? "xw-bars-alarm" : "xw-bars-outside"}
            d={path(bars.filter(({ to }) => to > value))}
          />
        </svg>
        {landmark && (
          <button
            type="button"
            class="xw-landmark"
            data-late={shares.get(landmark.value)! > 0.85}
            style={{ left: `${100 * shares.get(landmark.value)!}%` }}
            title={`Go to the ${landmark.label}, ${setting(landmark.value)}`}
            onClick={() => onChange(landmark.value)}
          >
            {landmark.label}
          </button>
        )}
      </div>
      <input
        type="range"
        style={{ "--xw-filled": shares.get(value) }}
        aria-label={label}
        aria-valuetext={setting(value)}
        min={0}
        max={stops.length - 1}
        value={stops.indexOf(value)}
        onInput={(event) => onChange(stops[event.currentTarget.valueAsNumber]!)}
      />
      <p class="xw-readout">{props.children}</p>
    </div>
  );
}
