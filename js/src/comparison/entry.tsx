/** The bundle's entry point: a comparison inside a Jupyter widget. */

import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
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
        <div class="xw-header-actions">
          <PresentButton host={store.host} presenting={store.presenting.value} />
        </div>
      </div>
      <p class="xw-facts">
        {explained && (
          <>
            Explaining the <b>{explained}</b> ·{" "}
          </>
        )}
        {facts.join(" · ")}
      </p>
      <p class="xw-notes">{`Protocol: ${neighbourhood.introduction}`}</p>
      {notes.map((note) => (
        <p key={note} class="xw-notice" role="note">
          {note}
        </p>
      ))}
      <Errors errors={store.errors.value} />
    </div>
  );
}

function Comparison({ store, element }: { store: Store; element: HTMLElement }) {
  if (!store.ready.value) return null;
  const autoencoders = store.overview.value!.ranks.psnr !== undefined;
  const panels = [
    SideBySide,
    ...(autoencoders ? [Reconstructions] : []),
    ScoreTable,
    Heuristic,
    Agreement,
  ];
  return (
    <Frame
      element={element}
      host={store.host}
      label="Comparison of models"
      state="done"
      presenting={store.presenting.value}
    >
      <Header store={store} />
      <Controls store={store} />
      <div class="xw-panels">
        {panels.map((Content, position) => (
          <Guarded key={position}>
            <Content store={store} />
          </Guarded>
        ))}
      </div>
    </Frame>
  );
}

export default entry(createStore, Comparison);
