/** Opens a page that `_widgets/page.py` wrote: the widget's own bundle, over a stand-in model. */

import { importSource } from "./source";

interface Header {
  source: string;
  traits: Record<string, unknown>;
  parts: Record<string, { tree: unknown; sizes: number[] }>;
}

async function inflate(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function read(bytes: Uint8Array) {
  let at = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const header: Header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  const take = (size: number) => {
    at += size;
    return bytes.subarray(at - size, at);
  };
  const state = new Map(Object.entries(header.traits)).set("_on_page", true);
  for (const [name, { tree, sizes }] of Object.entries(header.parts)) {
    state.set(`_part:${name}`, { tree, buffers: sizes.map(take) });
  }
  state.set("_parts", Object.fromEntries(Object.keys(header.parts).map((name) => [name, 0])));
  return { source: header.source, state };
}

function followSystemTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => {
    document.body.dataset.jpThemeLight = String(!dark.matches);
  };
  dark.addEventListener("change", follow);
  follow();
}

async function open(element: HTMLElement) {
  const { source, state } = read(await inflate(document.getElementById("widget")!.textContent));
  const nothing = () => {};
  const model = {
    get: (name: string) => state.get(name),
    set: (name: string, value: unknown) => state.set(name, value),
    on: nothing,
    off: nothing,
    save_changes: nothing,
    send: nothing,
  };
  const widget = (await importSource(source))();
  widget.initialize({ model });
  element.replaceChildren();
  widget.render({ model, el: element });
}

const main = document.querySelector("main")!;
followSystemTheme();
open(main).catch((error) => {
  main.textContent = `This page could not be opened; it may be cut short, or the browser too old. ${error}`;
});
