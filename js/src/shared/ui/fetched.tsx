import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Empty } from "./controls";

interface FetchedProps {
  /** Undefined while Python is being asked for it. */
  children: ComponentChildren;
  waiting: string;
  error: string | undefined;
}

/** Keeps the last content on show, dimmed, until the next arrives, so the page does not jump. */
export function Fetched({ children, waiting, error }: FetchedProps) {
  const last = useRef(children);
  last.current = children ?? last.current;
  if (error || !last.current) return <Empty>{error ?? waiting}</Empty>;
  return (
    <div class="xw-fetched" aria-busy={!children}>
      <div>{last.current}</div>
      {!children && <p>{waiting}</p>}
    </div>
  );
}
