import { render } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { pageTheme, ThemeContext } from "./draw/theme";
import { PANELS } from "./panels";
import { Header } from "./panels/header";
import { Sliders } from "./panels/sliders";
import type { Store } from "./state/store";

function usePageTheme(element: HTMLElement) {
  const [theme, setTheme] = useState(() => pageTheme(element));
  useLayoutEffect(() => {
    const observer = new MutationObserver(() => setTheme(pageTheme(element)));
    observer.observe(document.body, { attributes: true });
    return () => observer.disconnect();
  }, [element]);
  return theme;
}

/** JupyterLab reads plain keys as commands on cells. It may keep Shift+Enter, Ctrl+S and the like. */
function keepPlainKeys(event: KeyboardEvent) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (!(event.ctrlKey || event.metaKey || event.altKey || runsCell)) event.stopPropagation();
}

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
  const theme = usePageTheme(element);
  const colours = { "--xw-ink": theme.ink, "--xw-paper": theme.paper, "--xw-alarm": theme.alarm };
  return (
    <ThemeContext.Provider value={theme}>
      <section
        class="xw"
        aria-label="Robustness explorer"
        data-theme={theme.name}
        data-state={store.status.value?.state}
        style={colours}
        onKeyDown={keepPlainKeys}
      >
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
      </section>
    </ThemeContext.Provider>
  );
}

/** Show a view of `store` in `element`, and return the function that removes it. */
export function mount(element: HTMLElement, store: Store): () => void {
  render(<Explorer store={store} element={element} />, element);
  return () => render(null, element);
}
