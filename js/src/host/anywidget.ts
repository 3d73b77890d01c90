/** The bundle's entry point: the explorer inside a Jupyter widget. */

import type { AnyModel, AnyWidget } from "@anywidget/types";
import { mount } from "../explorer";
import { createStore, type Store } from "../state/store";
import { type Packed, unpack } from "./codec";
import type { Host } from "./host";
import { traitSync } from "./trait-sync";

type Reply = { id: string; tree?: unknown; error?: string };

function widgetHost(model: AnyModel): Host {
  const waiting = new Map<string, (reply: Reply, buffers: DataView[]) => void>();
  // Every browser tab on this kernel hears every reply.
  const tab = Math.random().toString(36).slice(2);
  let asked = 0;

  model.on("msg:custom", (reply: Reply, buffers: DataView[]) => {
    waiting.get(reply.id)?.(reply, buffers);
    waiting.delete(reply.id);
  });

  return {
    watchParts(listener) {
      const seen = new Map<string, number>();
      const readNewParts = () => {
        for (const [name, revision] of Object.entries<number>(model.get("_parts") ?? {})) {
          if (seen.get(name) === revision) continue;
          seen.set(name, revision);
          listener(name, unpack(model.get(`_part:${name}`) as Packed));
        }
      };
      model.on("change:_parts", readNewParts);
      readNewParts();
    },
    ...traitSync(model),
    ask(question) {
      const id = `${tab}-${asked++}`;
      return new Promise((resolve, reject) => {
        waiting.set(id, ({ tree, error }, buffers) =>
          error === undefined ? resolve(unpack({ tree, buffers })) : reject(new Error(error)),
        );
        model.send({ id, question });
      });
    },
    cancel: () => model.send({ cancel: true }),
  };
}

export default (() => {
  // One store for each widget, so that all its views move together.
  let store: Store;
  return {
    initialize({ model }) {
      store = createStore(widgetHost(model));
    },
    render: ({ el }) => mount(el, store),
  };
}) satisfies AnyWidget;
