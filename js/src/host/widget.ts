/** The browser's half of `PartsWidget` in `_widgets/base.py`. */

import type { AnyModel } from "@anywidget/types";
import { type Packed, unpack } from "./codec";
import type { WidgetHost } from "./host";
import { traitSync } from "./trait-sync";

type Reply = { id: string; tree?: unknown; error?: string };

export function widgetHost<Traits>(model: AnyModel): WidgetHost<Traits> {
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
    ...traitSync<Traits>(model),
    ask(question) {
      const id = `${tab}-${asked++}`;
      return new Promise((resolve, reject) => {
        waiting.set(id, ({ tree, error }, buffers) =>
          error === undefined ? resolve(unpack({ tree, buffers })) : reject(new Error(error)),
        );
        model.send({ id, question });
      });
    },
    tell: (message) => model.send(message),
  };
}
