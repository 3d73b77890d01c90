import type { AnyWidget } from "@anywidget/types";
import { type FunctionComponent, render } from "preact";
import type { WidgetHost } from "./host";
import { widgetHost } from "./widget";

/** What a bundle exports. A widget has one store, so that all its views move together. */
export function entry<Traits, Store>(
  createStore: (host: WidgetHost<Traits>) => Store,
  View: FunctionComponent<{ store: Store; element: HTMLElement }>,
): AnyWidget {
  return () => {
    let store: Store;
    return {
      initialize({ model }) {
        store = createStore(widgetHost(model));
      },
      render({ el }) {
        render(<View store={store} element={el} />, el);
        return () => render(null, el);
      },
    };
  };
}
