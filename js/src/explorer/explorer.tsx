import type { ComponentChildren } from "preact";
import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { ChartHeight, type Fitting, useFit } from "../shared/draw/fit";
import { Frame } from "../shared/ui/frame";
import { PresentButton } from "../shared/ui/present";
import { NamedPanel, Panels } from "./panels";
import { Header, Notes } from "./panels/header";
import { Tabs } from "./panels/tabs";
import type { Store } from "./state/store";
import { IntervalRequests } from "./state/use-intervals";

interface ViewProps {
  store: Store;
  element: HTMLElement;
  /** Shows this panel and nothing else. */
  only?: string;
}

const FITTING: Fitting = {
  heights: [110, 230, 320],
  charts: ".xw-study > .xw-panels > :is(.xw-curves, .xw-vectors, .xw-dots)",
  ends: ".xw-chart + .xw-legend, .xw-field-key:not([data-tall=true]), .xw-tally",
};

function Fitted({ store, element, only, children }: ViewProps & { children: ComponentChildren }) {
  const [ref, height] = useFit(FITTING, only ? store.loneSliders.value : undefined);
  useLayoutEffect(() => {
    if (only !== "sliders") return;
    store.loneSliders.value = element;
    return () => {
      if (store.loneSliders.peek() === element) store.loneSliders.value = undefined;
    };
  }, [element, only]);
  return (
    <div ref={ref} class="xw-study xw-explorer" aria-busy={store.changing.value}>
      <ChartHeight.Provider value={height}>{children}</ChartHeight.Provider>
    </div>
  );
}

function Everything({ store }: { store: Store }) {
  const { panels } = store.status.value!;
  const leads = panels[0] === "verdict";
  return (
    <>
      {leads && <NamedPanel name="verdict" store={store} />}
      <NamedPanel name="sliders" store={store} />
      <Panels names={panels.slice(leads ? 1 : 0)} store={store} />
      <Notes store={store} />
      <Tabs store={store} />
    </>
  );
}

function Alone({ store, name }: { store: Store; name: string }) {
  return (
    <>
      <Panels names={[name]} store={store} />
      <div class="xw-header-actions xw-foot">
        <PresentButton host={store.host} presenting={store.presenting.value} />
      </div>
    </>
  );
}

function View({ store, element, only }: ViewProps) {
  const status = store.status.value;
  const ready = store.ready.value;
  const showsIntervals = (only ? [only] : status?.panels)?.some(
    (name) => name === "curves" || name === "scores",
  );
  return (
    <Frame
      element={element}
      host={store.host}
      label={only ? `Robustness explorer: ${only.replace("_", " ")}` : "Robustness explorer"}
      state={store.changing.value ? "running" : status?.state}
      presenting={store.presenting.value}
    >
      {!(only && ready) && <Header store={store} />}
      {ready ? (
        <Fitted {...{ store, element, only }}>
          {only ? <Alone store={store} name={only} /> : <Everything store={store} />}
        </Fitted>
      ) : (
        <Notes store={store} />
      )}
      {ready && showsIntervals && <IntervalRequests store={store} />}
    </Frame>
  );
}

/** Show a view of `store` in `element`, and return the function that removes it. */
export function mount(element: HTMLElement, store: Store, only?: string): () => void {
  render(<View store={store} element={element} only={only} />, element);
  return () => render(null, element);
}
