/** The bundle's entry point: a comparison inside a Jupyter widget. */

import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { ChartHeight, type Fitting, useFit } from "../shared/draw/fit";
import { entry } from "../shared/host/entry";
import { Errors } from "../shared/ui/controls";
import { Frame } from "../shared/ui/frame";
import { PresentButton } from "../shared/ui/present";
import { Agreement } from "./agreement";
import { Controls } from "./controls";
import { Heuristic } from "./heuristic";
import { Reconstructions } from "./reconstructions";
import { SideBySide } from "./side-by-side";
import { createStore, type Store } from "./store";
import { ScoreTable } from "./table";

/** A panel that fails says so, and leaves the others standing. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary();
  return error ? <Errors errors={[`A panel could not be drawn: ${error}`]} /> : children;
}

function Header({ store }: { store: Store }) {
  const { explained, facts, neighbourhood, notes } = store.overview.value!;
  return (
    <div class="xw-header">
      <div class="xw-title">
        <h3>Which model is steadier?</h3>
        <p class="xw-facts">
          {explained && (
            <>
              Explaining the <b>{explained}</b> ·{" "}
            </>
          )}
          {facts.join(" · ")}
        </p>
        <div class="xw-header-actions">
          <PresentButton host={store.host} presenting={store.presenting.value} />
        </div>
      </div>
      <p class="xw-notes">
        {`Protocol: ${neighbourhood.introduction}`}
        {!store.live.value && " Without Python, a typed value moves to the nearest stop."}
      </p>
      {notes.map((note) => (
        <p key={note} class="xw-notice" role="note">
          {note}
        </p>
      ))}
      <Errors errors={store.errors.value} />
    </div>
  );
}

// The height is that of a curve and its vectors together.
const FITTING: Fitting = {
  heights: [150, 360, 480],
  charts: ".xw-columns > figure",
  ends: ".xw-caption",
};

function Body({ store }: { store: Store }) {
  const [ref, height] = useFit(FITTING);
  const autoencoders = store.overview.value!.ranks.psnr !== undefined;
  const panels = [
    SideBySide,
    ...(autoencoders ? [Reconstructions] : []),
    ScoreTable,
    Heuristic,
    Agreement,
  ];
  return (
    <div ref={ref} class="xw-study">
      <Controls store={store} />
      <ChartHeight.Provider value={height}>
        <div class="xw-panels">
          {panels.map((Content, position) => (
            <Guarded key={position}>
              <Content store={store} />
            </Guarded>
          ))}
        </div>
      </ChartHeight.Provider>
    </div>
  );
}

function Comparison({ store, element }: { store: Store; element: HTMLElement }) {
  if (!store.ready.value) return null;
  return (
    <Frame
      element={element}
      host={store.host}
      label="Comparison of models"
      state="done"
      presenting={store.presenting.value}
    >
      <Header store={store} />
      <Body store={store} />
    </Frame>
  );
}

export default entry(createStore, Comparison);
