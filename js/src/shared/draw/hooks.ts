import type { TargetedPointerEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "./theme";

export type Point = [number, number];

/** A ref for a block element, and that element's width inside `margin`: not above 0 before layout. */
export function useWidth(margin = { left: 0, right: 0 }) {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current!;
    // A notebook hides cells that scroll away; keeping the last width avoids a collapse.
    const measure = () => element.clientWidth > 0 && setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, width - margin.left - margin.right] as const;
}

interface Gestures {
  hover?(at: Point | null): void;
  click?(at: Point, event: PointerEvent): void;
  /** `path` holds every position since the press. */
  drag?(path: Point[], event: PointerEvent): void;
  /** `path` is null when the browser took the gesture away. */
  drop?(path: Point[] | null, event: PointerEvent): void;
}

// A press that moves less than this is a click.
const CLICK_SLACK_PX = 4;
const TOUCH_SLACK_PX = 10;

/** Pointer handlers for an element, with positions measured from its top left corner. */
export function useGestures({ hover, click, drag, drop }: Gestures) {
  const press = useRef<{ path: Point[]; moved: boolean } | null>(null);
  type Event = TargetedPointerEvent<Element>;
  const { zoom } = useTheme();
  const locate = (event: Event): Point => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    // Safari gives a zoomed box in its own pixels, and the others in the page's.
    const root = event.currentTarget.closest<HTMLElement>(".xw")!;
    const scale = zoom === 1 ? 1 : root.getBoundingClientRect().width / root.offsetWidth;
    return [event.clientX / zoom - left / scale, event.clientY / zoom - top / scale];
  };
  return {
    onPointerDown(event: Event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press.current = { path: [locate(event)], moved: false };
    },
    onPointerMove(event: Event) {
      const at = locate(event);
      if (!press.current) return hover?.(at);
      const [x, y] = press.current.path[0]!;
      const [across, down] = [Math.abs(at[0] - x), Math.abs(at[1] - y)];
      // A finger that starts upward or downward means to scroll.
      if (event.pointerType === "touch" && !press.current.moved) {
        if (down > TOUCH_SLACK_PX && down >= across) press.current = null;
        if (!press.current || across <= TOUCH_SLACK_PX) return;
      }
      press.current.moved ||= Math.hypot(across, down) > CLICK_SLACK_PX;
      if (!press.current.moved) return;
      press.current.path = [...press.current.path, at];
      drag?.(press.current.path, event);
    },
    onPointerUp(event: Event) {
      if (press.current?.moved) drop?.(press.current.path, event);
      else if (press.current) click?.(locate(event), event);
      press.current = null;
    },
    onPointerCancel(event: Event) {
      press.current = null;
      drop?.(null, event);
    },
    onPointerLeave: () => hover?.(null),
  };
}
