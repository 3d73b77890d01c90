/** The entry point of `explorer.panel()`: it borrows its explorer's code, data and state. */

import type { AnyWidget } from "@anywidget/types";
import { ARRIVAL, explorers } from "./directory";

export default {
  render({ model, el }) {
    let unmount: (() => void) | undefined;
    const attach = () => {
      const mount = explorers().get(model.get("_explorer_id"));
      if (unmount || !mount) return;
      el.replaceChildren();
      unmount = mount(el, model.get("_panel"));
    };
    el.textContent = "Waiting for this panel's explorer…";
    addEventListener(ARRIVAL, attach);
    attach();
    // Where each output has a frame of its own, asking for the explorer starts it in this one.
    if (!unmount) model.widget_manager?.get_model(model.get("_explorer_model")).catch(() => {});
    return () => {
      removeEventListener(ARRIVAL, attach);
      unmount?.();
    };
  },
} satisfies AnyWidget;
