import { render } from "preact";
import { count } from "../shared/draw/format";
import { Frame } from "../shared/ui/frame";
import { ClassPicker } from "./class-picker";
import { SurrogateFit } from "./steps/fit";
import { LassoPath } from "./steps/path";
import { ChosenRegions } from "./steps/regions";
import { Samples } from "./steps/samples";
import { Superpixels } from "./steps/superpixels";
import type { Store } from "./store";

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

function Errors({ store }: { store: Store }) {
  const status = store.status.value;
  const errors = [status?.state === "failed" && status.error, store.problem.value];
  return errors.filter(Boolean).map((error) => (
    <p key={error} class="xw-notice xw-notice-error" role="alert">
      {error}
    </p>
  ));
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
  const reported = store.status.value?.state ?? "running";
  const state = reported === "done" && store.stale.value ? "running" : reported;
  return (
    <Frame element={element} host={store.host} label="LIME for one image" state={state}>
      <div class="xw-header xw-image-header">
        <div>
          <h3>Which parts of the image matter?</h3>
          <Facts store={store} />
        </div>
        <Progress store={store} />
      </div>
      <Errors store={store} />
      <Steps store={store} />
    </Frame>
  );
}

export function mount(element: HTMLElement, store: Store) {
  render(<View store={store} element={element} />, element);
  return () => render(null, element);
}
