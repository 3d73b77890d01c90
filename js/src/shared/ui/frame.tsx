import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { inJupyterLab, pageTheme, ThemeContext } from "../draw/theme";
import type { WidgetHost } from "../host/host";

// Everything grows by this much for a projector: type, lines and markers alike.
const PRESENTING_ZOOM = 1.3;

function usePageTheme(element: HTMLElement) {
  const [theme, setTheme] = useState(() => pageTheme(element));
  useLayoutEffect(() => {
    const observer = new MutationObserver(() => setTheme(pageTheme(element)));
    for (const page of [document.body, document.documentElement])
      observer.observe(page, { attributes: true });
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
  host: Pick<WidgetHost<unknown>, "id" | "link" | "waiting">;
  label: string;
  /** Becomes `data-state`, for styles and tests. */
  state?: string;
  presenting?: boolean;
  children: ComponentChildren;
}

function Waiting({ host }: Pick<FrameProps, "host">) {
  if (!host.waiting.value) return null;
  return (
    <div class="xw-waiting">
      <p role="status">Waiting for the kernel, which is busy</p>
    </div>
  );
}

/** The root of every widget: a labelled region that follows the page's theme and keeps its keys. */
export function Frame({ element, host, label, state, presenting, children }: FrameProps) {
  const colours = usePageTheme(element);
  const zoom = presenting ? PRESENTING_ZOOM : 1;
  const theme = useMemo(() => ({ ...colours, zoom }), [colours, zoom]);
  return (
    <ThemeContext.Provider value={theme}>
      <section
        class="xw"
        aria-label={label}
        data-theme={theme.name}
        data-state={state}
        data-presenting={presenting}
        style={{
          "--xw-ink": theme.ink,
          "--xw-paper": theme.paper,
          "--xw-alarm": theme.alarm,
          "--xw-ground": inJupyterLab() ? "var(--jp-layout-color0, var(--xw-paper))" : theme.paper,
          zoom: String(zoom),
        }}
        onKeyDown={keepPlainKeys}
      >
        {host.link.value === "lost" && (
          <p class="xw-notice xw-disconnected" role="status">
            <b>Disconnected.</b> The kernel has restarted or stopped. What is here still works, but
            Python hears nothing of it. Run the cell again to reconnect.
          </p>
        )}
        <Waiting host={host} />
        {children}
        {/* Hides the picture that the notebook keeps for where widgets cannot run. */}
        {host.id && <style>{`.xw-still-${host.id} { display: none }`}</style>}
      </section>
    </ThemeContext.Provider>
  );
}
