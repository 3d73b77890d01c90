/** The browser's half of `PartsWidget` in `_widgets/base.py`. */

import type { AnyModel } from "@anywidget/types";
import { batch, signal } from "@preact/signals";
import { type Packed, unpack } from "./codec";
import type { Link, WidgetHost } from "./host";
import { traitSync } from "./trait-sync";

type Reply = { id: string; tree?: unknown; error?: string };

export const NEEDS_PYTHON = {
  page: "This needs Python, which a saved page does not have",
  lost: "This needs Python, and the kernel is gone",
};

export function widgetHost<Traits>(model: AnyModel): WidgetHost<Traits> {
  const waiting = new Map<string, (reply: Reply, buffers: DataView[]) => void>();
  // Every browser tab on this kernel hears every reply.
  const tab = Math.random().toString(36).slice(2);
  let asked = 0;
  const link = signal<Link>(model.get("_on_page") ? "page" : "live");

  // ipywidgets fires this when a kernel restarts or dies, and also when a widget is restored.
  // Only a widget that is still there answers the call.
  model.on("comm_live_update", () => {
    link.value = "lost";
    for (const [id, settle] of waiting) settle({ id, error: NEEDS_PYTHON.lost }, []);
    waiting.clear();
    try {
      model.send({ call: true });
    } catch {
      // A closed channel refuses, which is an answer too.
    }
  });
  model.on("msg:custom", (reply: Reply, buffers: DataView[]) => {
    link.value = "live";
    waiting.get(reply.id)?.(reply, buffers);
    waiting.delete(reply.id);
  });

  return {
    id: model.get("_widget_id"),
    link,
    watchParts(listener) {
      const seen = new Map<string, number>();
      const readNewParts = () => {
        for (const [name, revision] of Object.entries<number>(model.get("_parts") ?? {})) {
          if (seen.get(name) === revision) continue;
          seen.set(name, revision);
          listener(name, unpack(model.get(`_part:${name}`) as Packed));
        }
      };
      // Parts that come together belong together: half of a new study must never be drawn.
      model.on("change:_parts", () => batch(readNewParts));
      readNewParts();
    },
    ...traitSync<Traits>(model),
    ask(question) {
      const state = link.peek();
      if (state !== "live") return Promise.reject(new Error(NEEDS_PYTHON[state]));
      const id = `${tab}-${asked++}`;
      return new Promise((resolve, reject) => {
        waiting.set(id, ({ tree, error }, buffers) =>
          error === undefined ? resolve(unpack({ tree, buffers })) : reject(new Error(error)),
        );
        model.send({ id, question });
      });
    },
    tell(message) {
      if (link.peek() === "live") model.send(message);
    },
  };
}
