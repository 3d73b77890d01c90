import type { Question } from "../state/payload";

/** The values that Python can read and set. `r` and `lam` are absent until they are known. */
export interface Traits {
  r: number | undefined;
  lam: number | undefined;
  selection: number[];
}

/** All that the explorer needs from the page it lives in. */
export interface Host {
  /** Report every named part of the payload: those already here, then each as it arrives. */
  watchParts(listener: (name: string, part: unknown) => void): void;
  /** Report a trait's value now, and whenever it changes. */
  watchTrait<Name extends keyof Traits>(name: Name, listener: (value: Traits[Name]) => void): void;
  setTrait<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  /** Fetch detail that was too large to send ahead. */
  ask(question: Question): Promise<unknown>;
  cancel(): void;
}
