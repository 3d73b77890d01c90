import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface PopoverProps {
  label: string;
  /** Whether a click on what it holds closes it, as in a menu. */
  menu?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** A button that opens a sheet over the page, so that nothing moves. */
export function Popover({ label, menu, children, ...rest }: PopoverProps) {
  const ref = useRef<HTMLDetailsElement>(null);
  const close = () => {
    ref.current!.open = false;
    ref.current!.querySelector("summary")!.focus();
  };
  useEffect(() => {
    const element = ref.current!;
    const leave = ({ target }: Event) => {
      if (element.open && !element.contains(target as Node)) element.open = false;
    };
    for (const name of ["pointerdown", "focusin"]) document.addEventListener(name, leave, true);
    return () => {
      for (const name of ["pointerdown", "focusin"])
        document.removeEventListener(name, leave, true);
    };
  }, []);
  return (
    <details
      ref={ref}
      class={`xw-popover ${rest.class ?? ""}`}
      onKeyDown={({ key }) => key === "Escape" && close()}
      onClick={({ target }) => menu && (target as Element).closest("button") && close()}
    >
      <summary class="xw-button">{label}</summary>
      <div>{children}</div>
    </details>
  );
}
