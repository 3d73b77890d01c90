import type { PanelEntry } from "../state/payload";
import type { Store } from "../state/store";

/** What every panel is given. */
export interface PanelProps {
  store: Store;
  about: PanelEntry;
}

/** Put values in place of the {names} in one of Python's sentences. */
export const fill = (text: string, values: Record<string, string>) =>
  text.replace(/\{(\w+)\}/g, (_, name) => values[name]!);
