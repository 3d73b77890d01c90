import type { AnyModel } from "@anywidget/types";
import type { WidgetHost } from "./host";

// Long enough to swallow most steps of a drag, short enough for a linked widget to feel live.
export const SAVE_DELAY_MS = 120;

type Model = Pick<AnyModel, "get" | "set" | "on" | "save_changes">;

/** Changes reach the page at once, and the widget's model a few times a second. */
export function traitSync<Traits>(
  model: Model,
  onSave = () => {},
): Pick<WidgetHost<Traits>, "watchTrait" | "setTrait"> & { save(): void } {
  const listeners = new Map<string, (value: never) => void>();
  const unsaved = new Map<string, unknown>();

  function save() {
    if (unsaved.size === 0) return;
    for (const [name, value] of unsaved) model.set(name, value);
    unsaved.clear();
    model.save_changes();
    onSave();
  }

  return {
    save,
    watchTrait(name, listener) {
      listeners.set(name, listener);
      // Python echoes each value that it is sent, and an old echo must not undo a newer move.
      const report = () => unsaved.has(name) || listener(model.get(name));
      model.on(`change:${name}`, report);
      report();
    },
    setTrait(name, value) {
      if (unsaved.size === 0) setTimeout(save, SAVE_DELAY_MS);
      unsaved.set(name, value);
      listeners.get(name)?.(value as never);
    },
  };
}
