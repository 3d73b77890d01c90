/** The bundle's entry point: training runs inside a Jupyter widget. */

import { entry } from "../shared/host/entry";
import { Empty, Errors } from "../shared/ui/controls";
import { Frame } from "../shared/ui/frame";
import { PresentButton } from "../shared/ui/present";
import { Controls } from "./controls";
import { Lines } from "./lines";
import { Curves, Scores, Vectors } from "./moment";
import { createStore, type Store } from "./store";

function Body({ store }: { store: Store }) {
  return (
    <div class="xw-study">
      <Controls store={store} />
      <div class="xw-panels" data-several={store.runs.value.length > 1}>
        <Curves store={store} />
        <Vectors store={store} />
      </div>
      <Lines store={store} />
      <div class="xw-scroll">
        <Scores store={store} />
      </div>
    </div>
  );
}

function Watch({ store, element }: { store: Store; element: HTMLElement }) {
  const [timeline, presenting] = [store.timeline.value, store.presenting.value];
  if (!timeline) return null;
  const ready = store.overview.value && store.steps.value.length > 0;
  return (
    <Frame
      {...{ element, presenting }}
      host={store.host}
      label="Training"
      state={ready ? "done" : "waiting"}
    >
      <div class="xw-header">
        <div class="xw-title">
          <h3>Training</h3>
          <p class="xw-facts">{timeline.facts.join(" · ")}</p>
          <div class="xw-header-actions">
            <PresentButton host={store.host} presenting={presenting} />
          </div>
        </div>
        {timeline.notes.map((note, k) => (
          <p key={k} class="xw-notice" role="note">
            {note}
          </p>
        ))}
        <Errors errors={[store.problem.value]} />
      </div>
      {ready ? <Body store={store} /> : <Empty>Call step() in your training loop.</Empty>}
    </Frame>
  );
}

export default entry(createStore, Watch);
