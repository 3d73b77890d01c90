import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { pageTheme, ThemeContext } from "../draw/theme";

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

interface FrameProps {
  /** What the widget is rendered into. */
  element: HTMLElement;
  label: string;
  /** Becomes `data-state`, for styles and tests. */
  state?: string;
  children: ComponentChildren;
}

/** The root of every widget: a labelled region that follows the page's theme and keeps its keys. */
export function Frame({ element, label, state, children }: FrameProps) {
  const theme = usePageTheme(element);
  const colours = { "--xw-ink": theme.ink, "--xw-paper": theme.paper, "--xw-alarm": theme.alarm };
  return (
    <ThemeContext.Provider value={theme}>
      <section
        class="xw"
        aria-label={label}
        data-theme={theme.name}
        data-state={state}
        style={colours}
        onKeyDown={keepPlainKeys}
      >
        {children}
      </section>
    </ThemeContext.Provider>
  );
}
