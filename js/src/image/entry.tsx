/** The bundle's entry point: LIME for one image inside a Jupyter widget. */

import { count } from "../shared/draw/format";
import { entry } from "../shared/host/entry";
import { Errors } from "../shared/ui/controls";
import { Frame } from "../shared/ui/frame";
import { PresentButton } from "../shared/ui/present";
import { ClassPicker } from "./class-picker";
import { SurrogateFit } from "./steps/fit";
import { LassoPath } from "./steps/path";
import { ChosenRegions } from "./steps/regions";
import { Samples } from "./steps/samples";
import { Superpixels } from "./steps/superpixels";
import { createStore, type Store } from "./store";

function Facts({ store }: { store: Store }) {
  const subject = store.subject.value;
  if (!subject) return <p class="xw-facts">Reading the image</p>;
  const name = subject.names[store.column.value];
  const explained = subject.classifies
    ? `${subject.quantity} of class “${name}”`
    : `model's output${subject.names.length > 1 ? ` ${name}` : ""}`;
  return (
    <p class="xw-facts">
      LIME, step by step, for the <b>{explained}</b> · {subject.size}
    </p>
  );
}

function Progress({ store }: { store: Store }) {
  const status = store.status.value;
  if (status?.state !== "running" || !store.live.value) return null;
  return (
    <div class="xw-progress">
      <span>
        Running copy {count(status.done)} of {count(status.wanted)}
      </span>
      <progress aria-label="Progress" value={status.done / status.wanted} />
      <button
        type="button"
        class="xw-button"
        onClick={() => store.set("samples", Math.max(3, status.done))}
      >
        Stop here
      </button>
    </div>
  );
}

function Steps({ store }: { store: Store }) {
  if (!(store.subject.value && store.cut.value)) return null;
  const fit = store.fit.value;
  const outdated = fit && (fit.column !== store.column.value || fit.sigma !== store.sigma.value);
  return (
    <>
      <ClassPicker store={store} />
      <div class="xw-steps" data-outdated={outdated}>
        <Superpixels store={store} />
        <Samples store={store} />
        <SurrogateFit store={store} />
        <LassoPath store={store} />
        <ChosenRegions store={store} />
      </div>
    </>
  );
}

function View({ store, element }: { store: Store; element: HTMLElement }) {
  const status = store.status.value;
  const reported = status?.state ?? "running";
  const state = reported === "done" && store.stale.value ? "running" : reported;
  return (
    <Frame
      element={element}
      host={store.host}
      label="LIME for one image"
      state={state}
      presenting={store.presenting.value}
    >
      <div class="xw-header xw-image-header">
        <div>
          <h3>Which parts of the image matter?</h3>
          <Facts store={store} />
        </div>
        <Progress store={store} />
        <div class="xw-header-actions">
          <PresentButton host={store.host} presenting={store.presenting.value} />
        </div>
      </div>
      <Errors errors={[status?.state === "failed" && status.error, store.problem.value]} />
      <Steps store={store} />
    </Frame>
  );
}

export default entry(createStore, View);
