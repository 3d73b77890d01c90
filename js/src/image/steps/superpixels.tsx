/** Step 1: the superpixels, any of which can be hidden by hand. */

import type { TargetedKeyboardEvent } from "preact";
import { useState } from "preact/hooks";
import { count, counted, PENDING } from "../../shared/draw/format";
import { nextRow } from "../../shared/draw/geometry";
import { Panel } from "../../shared/ui/controls";
import { Slider } from "../../shared/ui/slider";
import { outputText } from "../numbers";
import { Badge, Picture, PointedOutline, pointsAt } from "../picture";
import type { Store } from "../store";
import { Fixed, isPress } from "./common";

const STOPS = [4, 9, 16, 25, 36, 49, 60, 80, 100, 125, 150, 200];
const LIVE_HINT = "Click one to hide it and ask the model again.";
const SAVED_HINT = "Click to hide one, or several of the strongest regions.";
const MOST_SEGMENTS = 4096;
const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function Regions({ store }: { store: Store }) {
  const [paths, hidden] = [store.outlines.value, store.hidden.value];
  const [cursor, setCursor] = useState(0);
  const onKeyDown = (id: number) => (event: TargetedKeyboardEvent<SVGPathElement>) => {
    const direction = DIRECTIONS[event.key];
    if (direction) {
      const { width, height } = store.image.value!;
      const along = (axis: number) =>
        Float32Array.from(store.cut.value!.centres, (at) => at[axis]!);
      const next = nextRow({ x: along(0), y: along(1), width, height }, id, direction) ?? id;
      setCursor(next);
      (event.currentTarget.parentElement!.children[next] as SVGElement).focus();
    } else if (isPress(event)) store.toggle(id);
    else return;
    event.preventDefault();
  };
  return (
    <>
      <path class="xw-borders-shadow" d={paths.join("")} />
      <path class="xw-borders" d={paths.join("")} />
      <g class="xw-regions">
        {paths.map((path, id) => (
          // biome-ignore lint/a11y/useSemanticElements: an input cannot take a region's shape
          <path
            key={id}
            d={path}
            role="checkbox"
            aria-label={`Hide superpixel ${id}`}
            aria-checked={hidden.includes(id)}
            tabindex={id === Math.min(cursor, paths.length - 1) ? 0 : -1}
            onClick={() => store.toggle(id)}
            onKeyDown={onKeyDown(id)}
            {...pointsAt(store, id)}
          />
        ))}
      </g>
      <PointedOutline store={store} />
    </>
  );
}

function PointedBadge({ store }: { store: Store }) {
  const id = store.pointed.value;
  return id === null ? null : <Badge store={store} id={id} />;
}

function Prediction({ store }: { store: Store }) {
  const [subject, hidden, column] = [store.subject.value!, store.hidden.value, store.column.value];
  const probe = store.prediction.value;
  const outputs = probe?.outputs;
  const surrogate = store.fit.value?.column === column ? store.surrogate.value : null;
  const text = (value?: number) => (value === undefined ? PENDING : outputText(subject, value));
  const top = probe && subject.classifies ? probe.top : column;
  return (
    <div class="xw-prediction" role="status">
      <p>
        <span class="xw-small">Model</span> <b>{text(subject.outputs[column])}</b>
        {hidden.length > 0 && (
          <>
            {" → "}
            <b class="xw-now">
              {probe || store.live.value ? text(outputs?.[column]) : "needs Python"}
            </b>
          </>
        )}
      </p>
      <p>
        <span class="xw-small">Surrogate</span> <b>{text(surrogate?.without(hidden))}</b>
      </p>
      <p class="xw-prediction-note xw-small xw-clipped">
        {hidden.length > 0 ? `${count(hidden.length)} hidden` : "Nothing hidden"}
        {top !== column && ` · top class: ${subject.names[top]}, ${text(outputs?.[top])}`}
      </p>
    </div>
  );
}

function SegmentsSlider({ store }: { store: Store }) {
  const [segments, { inert }] = [store.segments.value, store.cut.value!];
  const unchanged = inert.reduce((total, flag) => total + flag, 0);
  const found = (
    <>
      <b>{counted(inert.length, "superpixel")}</b>
      {segments === null && " in your map"}
      {unchanged > 0 && `; hiding changes ${count(inert.length - unchanged)} of them`}.
    </>
  );
  if (segments === null) return <p class="xw-caption">{found}</p>;
  if (!store.live.value) return <Fixed label="Segments">{found}</Fixed>;
  return (
    <Slider
      label="Segments"
      costly
      symbol="segments"
      stops={STOPS}
      value={segments}
      onChange={(value) => store.set("segments", Math.round(value))}
      limits={[2, MOST_SEGMENTS]}
    >
      {found}
    </Slider>
  );
}

export function Superpixels({ store }: { store: Store }) {
  const hidden = store.hidden.value;
  return (
    <Panel
      name="cut"
      title="Cut into superpixels"
      help={`Patches of similar pixels are the features. ${store.saved.value ? SAVED_HINT : LIVE_HINT}`}
      tools={
        <button
          type="button"
          class="xw-button"
          disabled={hidden.length === 0}
          onClick={() => store.set("hidden", [])}
        >
          Show all
        </button>
      }
    >
      <div class="xw-exhibit">
        <Picture store={store} label="The image" hidden={hidden} marks={<Regions store={store} />}>
          <PointedBadge store={store} />
        </Picture>
        <Prediction store={store} />
      </div>
      <SegmentsSlider store={store} />
    </Panel>
  );
}
