import type { ReadonlySignal } from "@preact/signals";

/** Whether Python is there, was never there (a saved page), or is gone (a restarted kernel). */
export type Link = "live" | "page" | "lost";

/** All that a widget needs from the page it lives in. `Traits` are the values that Python shares. */
export interface WidgetHost<Traits> {
  /** Tells this widget from the others on the page. */
  id: string;
  link: ReadonlySignal<Link>;
  /** Whether something that was sent is waiting for a busy kernel. */
  waiting: ReadonlySignal<boolean>;
  /** Report every named part of the payload: those already here, then each as it arrives. */
  watchParts(listener: (name: string, part: unknown) => void): void;
  /** Report a trait's value now, and whenever it changes. A trait has one listener. */
  watchTrait<Name extends keyof Traits & string>(
    name: Name,
    listener: (value: Traits[Name]) => void,
  ): void;
  setTrait<Name extends keyof Traits & string>(name: Name, value: Traits[Name]): void;
  /** Fetch detail from the widget's `_answer`. Rejects with Python's error. */
  ask(question: object): Promise<unknown>;
  /** Send a message to the widget's `_hear`, and expect no reply. */
  tell(message: object): void;
  /** Stop the work, even while a cell runs. */
  cancel(): void;
}
