import { type ComponentChildren, render } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Frame } from "../shared/ui/frame";
import { Controls } from "./controls";
import { Heuristic } from "./heuristic";
import { Reconstructions } from "./reconstructions";
import { SideBySide } from "./side-by-side";
import type { Store } from "./store";
import { ScoreTable } from "./table";

/** A panel that fails says so, and leaves the others standing. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary();
  if (!error) return <>{children}</>;
  return (
    <p class="xw-notice xw-notice-error" role="alert">
      A panel could not be drawn: {String(error)}
    </p>
  );
}

function Header({ store }: { store: Store }) {
  const { explained, facts, neighbours, notes } = store.overview.value!;
  return (
    <div class="xw-header">
      <h3>Which model is steadier?</h3>
      <p class="xw-facts">
        {explained && (
          <>
            Explaining the <b>{explained}</b> ·{" "}
          </>
        )}
        {facts.join(" · ")}
      </p>
      <p class="xw-notes">
        {neighbours
          ? `Protocol: sampled neighbourhoods. Each row is compared with points drawn within r of it, ${neighbours} a row, and makes one pair with the worst of them.`
          : "Protocol: pairs of real rows. Every two rows within r of each other are compared."}
      </p>
      {notes.map((note) => (
        <p key={note} class="xw-notice" role="note">
          {note}
        </p>
      ))}
      {store.errors.value.map((error) => (
        <p key={error} class="xw-notice xw-notice-error" role="alert">
          {error}
        </p>
      ))}
    </div>
  );
}

function Comparison({ store, element }: { store: Store; element: HTMLElement }) {
  if (!store.ready.value) return null;
  const autoencoders = store.overview.value!.ranks.psnr !== undefined;
  const panels = [SideBySide, ...(autoencoders ? [Reconstructions] : []), ScoreTable, Heuristic];
  return (
    <Frame element={element} host={store.host} label="Comparison of models" state="done">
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

/** Show a view of `store` in `element`, and return the function that removes it. */
export function mount(element: HTMLElement, store: Store): () => void {
  render(<Comparison store={store} element={element} />, element);
  return () => render(null, element);
}
