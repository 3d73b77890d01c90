import type { FunctionComponent } from "preact";
import { useMemo } from "preact/hooks";

/** Render again only when a prop changes. Preact's own `memo` would bring in all of `compat`. */
export function memo<Props extends object>(
  View: FunctionComponent<Props>,
): FunctionComponent<Props> {
  return (props) => useMemo(() => <View {...props} />, Object.values(props));
}
