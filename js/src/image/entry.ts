/** The bundle's entry point: LIME for one image inside a Jupyter widget. */

import type { AnyWidget } from "@anywidget/types";
import { widgetHost } from "../shared/host/widget";
import { createStore, type Store } from "./store";
import { mount } from "./view";

export default (() => {
  let store: Store;
  return {
    initialize({ model }) {
      store = createStore(widgetHost(model));
    },
    render: ({ el }) => mount(el, store),
  };
}) satisfies AnyWidget;
