/**
 * What anywidget loads for each widget. A browser never frees a module, so the bundle itself
 * travels in a trait and is imported once for the whole page.
 */

import type { AnyModel, AnyWidget } from "@anywidget/types";
import { type Factory, importSource } from "./source";

const KEY = Symbol.for("xaiwidgets.bundles");

function imported(source: string): Promise<Factory> {
  const page = globalThis as { [KEY]?: Map<string, Promise<Factory>> };
  page[KEY] ??= new Map();
  if (!page[KEY].has(source)) page[KEY].set(source, importSource(source));
  return page[KEY].get(source)!;
}

/** JupyterLab keeps a closed widget's model, so that must hold neither data nor listeners. */
function empty(model: AnyModel) {
  const parts = Object.keys(model.get("_parts") ?? {}).map((name) => `_part:${name}`);
  model.off();
  // The small one goes last, since a model remembers what it held before its latest change.
  for (const name of [...parts, "_source", "_parts"]) model.set(name, null);
}

export default (() => {
  let widget: Promise<ReturnType<Factory>>;
  return {
    initialize(context) {
      const started = imported(context.model.get("_source")).then((factory) => {
        const made = factory();
        return { made, stop: made.initialize(context) };
      });
      widget = started.then(({ made }) => made);
      context.model.on("comm:close", () => empty(context.model));
      // anywidget gives up on a slow start, so only the views wait for the import.
      return () => started.then(({ stop }) => stop?.());
    },
    render: async (context) => (await widget).render(context),
  };
}) satisfies AnyWidget;
