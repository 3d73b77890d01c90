import { render } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { PANELS } from "./panels";
import { Header } from "./panels/header";
import { Sliders } from "./panels/sliders";
import type { Store } from "./state/store";
import { Frame } from "./ui/frame";

/** A panel that fails says so, and leaves the others standing. */
function GuardedPanel({ name, store }: { name: string; store: Store }) {
  const [error] = useErrorBoundary();
  const Content = PANELS[name]!;
  if (!error) return <Content store={store} />;
  return (
    <p class="xw-notice xw-notice-error" role="alert">
      The {name} panel could not be drawn: {String(error)}
    </p>
  );
}

function Explorer({ store, element }: { store: Store; element: HTMLElement }) {
  return (
    <Frame element={element} host={store.host} label="Robustness explorer" state={store.status.value?.state}>
      <Header store={store} />
      {store.ready.value && (
        <>
          <Sliders store={store} />
          <div class="xw-panels">
            {store.status.value!.panels.map((name) => (
              <GuardedPanel key={name} name={name} store={store} />
            ))}
          </div>
        </>
      )}
    </Frame>
  );
}

/** Show a view of `store` in `element`, and return the function that removes it. */
export function mount(element: HTMLElement, store: Store): () => void {
  render(<Explorer store={store} element={element} />, element);
  return () => render(null, element);
}
