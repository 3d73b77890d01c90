/** Step 5: the chosen regions, on the image and as a list. */

import { range } from "d3-array";
import { useState } from "preact/hooks";
import { Panel, Segmented } from "../../shared/ui/controls";
import { signedFormat, signName } from "../numbers";
import { Badge, Picture, PointedOutline, pointsAt } from "../picture";
import type { Store, Surrogate } from "../store";
import { Waiting } from "./common";

const MOST_BADGES = 12;
const VIEWS = [
  { value: false, label: "Marked" },
  { value: true, label: "Alone" },
];

interface Props {
  store: Store;
  surrogate: Surrogate;
}

function Chosen({ store, surrogate: { regions, weights }, alone }: Props & { alone: boolean }) {
  const paths = store.outlines.value;
  const others = range(paths.length).filter((id) => !weights[id]);
  const peak = Math.abs(weights[regions[0]!]!);
  const marks = (
    <>
      {!alone && <path class="xw-veil" d={others.map((id) => paths[id]).join("")} />}
      {[...regions].reverse().map((id) => (
        <path
          key={id}
          class="xw-chosen"
          d={paths[id]}
          data-sign={signName(weights[id]!)}
          data-alone={alone}
          style={{ "--xw-strength": Math.abs(weights[id]!) / peak }}
          {...pointsAt(store, id)}
        />
      ))}
      <PointedOutline store={store} />
    </>
  );
  return (
    <Picture store={store} label="The chosen regions" hidden={alone ? others : []} marks={marks}>
      {regions.slice(0, alone ? 0 : MOST_BADGES).map((id) => (
        <Badge key={id} store={store} id={id} sign={signName(weights[id]!)} />
      ))}
    </Picture>
  );
}

function Weights({ store, surrogate: { regions, weights } }: Props) {
  const [low, high] = [Math.min(0, ...weights), Math.max(0, ...weights)];
  const signed = signedFormat(Math.max(-low, high) || 1);
  const percent = (length: number) => `${(100 * length) / (high - low)}%`;
  return (
    <ul class="xw-weights" aria-label="Weights of the chosen superpixels">
      {regions.map((id) => {
        const weight = weights[id]!;
        return (
          <li key={id} data-sign={signName(weight)}>
            <button
              type="button"
              title={`Hide superpixel ${id} in step 1`}
              aria-pressed={store.hidden.value.includes(id)}
              onClick={() => store.toggle(id)}
              {...pointsAt(store, id)}
            >
              <span class="xw-badge">{id}</span>
              <span class="xw-weight-bar">
                <span
                  style={{
                    marginLeft: percent(Math.min(0, weight) - low),
                    width: percent(Math.abs(weight)),
                  }}
                />
              </span>
              <b>{signed(weight)}</b>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

export function ChosenRegions({ store }: { store: Store }) {
  const surrogate = store.surrogate.value;
  const [alone, setAlone] = useState(false);
  return (
    <Panel
      name="result"
      title="The explanation"
      help={
        <>
          Regions that <span class="xw-sign-key" data-sign="for" /> raise or{" "}
          <span class="xw-sign-key" data-sign="against" /> lower the {store.subject.value!.quantity}{" "}
          when they are shown, and by how much.
        </>
      }
      tools={<Segmented label="View" options={VIEWS} value={alone} onChange={setAlone} />}
    >
      {surrogate ? (
        <>
          <Chosen store={store} surrogate={surrogate} alone={alone} />
          <Weights store={store} surrogate={surrogate} />
        </>
      ) : (
        <Waiting store={store} />
      )}
    </Panel>
  );
}
