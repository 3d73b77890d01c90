/** The explorers on this page. Each widget loads its own copy of the code, so it is a global. */

export type MountPanel = (element: HTMLElement, panel: string) => () => void;

const KEY = Symbol.for("xaiwidgets.explorers");
export const ARRIVAL = "xaiwidgets:explorer";

export function explorers(): Map<string, MountPanel> {
  const page = globalThis as { [KEY]?: Map<string, MountPanel> };
  page[KEY] ??= new Map();
  return page[KEY];
}

/** Offer an explorer's panels to other cells, and return the function that withdraws them. */
export function register(id: string, mount: MountPanel): () => void {
  explorers().set(id, mount);
  dispatchEvent(new Event(ARRIVAL));
  return () => explorers().delete(id);
}
