/** The browser's half of `PartsWidget` in `_widgets/base.py`. */

import type { AnyModel } from "@anywidget/types";
import { batch, signal } from "@preact/signals";
import { type Packed, unpack } from "./codec";
import type { Link, WidgetHost } from "./host";
import { traitSync } from "./trait-sync";

type Reply = { id: string; tree?: unknown; error?: string; working?: boolean };

// A free kernel answers well within this.
const PATIENCE_MS = 800;
const POLL_MS = 500;

interface Kernel {
  clientId: string;
  sendControlMessage(message: object, expectReply: boolean): void;
}

/** See `_widgets/shared/interrupts.py`. A host that hides its kernel gets the ordinary way alone. */
function cancelAtOnce(model: AnyModel) {
  const kernel = (model.widget_manager as { kernel?: Kernel } | undefined)?.kernel;
  if (!(kernel?.sendControlMessage && model.get("_interruptible"))) return false;
  const header = {
    msg_id: Math.random().toString(36).slice(2),
    msg_type: "xaiwidgets_cancel_request",
    session: kernel.clientId,
    username: "",
    date: new Date().toISOString(),
    version: "5.3",
  };
  const content = { widget: model.get("_widget_id") };
  const message = {
    channel: "control",
    header,
    parent_header: {},
    metadata: {},
    content,
    buffers: [],
  };
  kernel.sendControlMessage(message, false);
  return true;
}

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

  // Messages are handled in order, so the answer to a call tells that all before it were.
  const delayed = signal(false);
  let [calls, alarm, poll] = [0, 0, 0];
  function call() {
    if (link.peek() !== "live") return;
    if (calls++ === 0) alarm = setTimeout(() => (delayed.value = true), PATIENCE_MS);
    model.send({ call: true });
  }
  function answered() {
    calls = 0;
    clearTimeout(alarm);
    delayed.value = false;
  }
  const traits = traitSync<Traits>(model, () => model.get("_polled") && call());
  function send(message: object) {
    traits.save();
    model.send(message);
    if (calls === 0) call();
  }
  const tell = (message: object) => link.peek() === "live" && send(message);
  if (model.get("_polled")) call();

  // ipywidgets fires this when a kernel restarts or dies, and also when a widget is restored.
  // Only a widget that is still there answers the call.
  model.on("comm_live_update", () => {
    link.value = "lost";
    answered();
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
    if (reply.id === "call") {
      answered();
      clearTimeout(poll);
      if (reply.working && model.get("_polled")) poll = setTimeout(call, POLL_MS);
    }
    waiting.get(reply.id)?.(reply, buffers);
    waiting.delete(reply.id);
  });

  return {
    id: model.get("_widget_id"),
    link,
    waiting: delayed,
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
    watchTrait: traits.watchTrait,
    setTrait: traits.setTrait,
    ask(question) {
      const state = link.peek();
      if (state !== "live") return Promise.reject(new Error(NEEDS_PYTHON[state]));
      const id = `${tab}-${asked++}`;
      return new Promise((resolve, reject) => {
        waiting.set(id, ({ tree, error }, buffers) =>
          error === undefined ? resolve(unpack({ tree, buffers })) : reject(new Error(error)),
        );
        send({ id, question });
      });
    },
    tell,
    cancel: () => cancelAtOnce(model) || tell({ cancel: true }),
  };
}
