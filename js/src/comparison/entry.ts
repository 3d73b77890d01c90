/** The bundle's entry point: a comparison inside a Jupyter widget. */

import type { AnyWidget } from "@anywidget/types";
import { widgetHost } from "../shared/host/widget";
import { mount } from "./comparison";
import type { Traits } from "./payload";
import { createStore, type Store } from "./store";

export default (() => {
  // One store for each widget, so that all its views move together.
  let store: Store;
  return {
    initialize({ model }) {
      store = createStore(widgetHost<Traits>(model));
    },
    render: ({ el }) => mount(el, store),
  };
}) satisfies AnyWidget;
