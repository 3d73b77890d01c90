/** The bundle's entry point: the explorer inside a Jupyter widget. */

import type { AnyWidget } from "@anywidget/types";
import { widgetHost } from "../shared/host/widget";
import { register } from "./directory";
import { mount } from "./explorer";
import { createStore, type Store } from "./state/store";

export default (() => {
  // One store for each widget, so that all its views move together.
  let store: Store;
  return {
    initialize({ model }) {
      store = createStore(widgetHost(model));
      return register(store.host.id, (element, panel) => mount(element, store, panel));
    },
    render: ({ el }) => mount(el, store),
  };
}) satisfies AnyWidget;
