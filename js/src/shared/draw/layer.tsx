import { useLayoutEffect, useRef } from "preact/hooks";
import { useTheme } from "./theme";

interface LayerProps {
  width: number;
  height: number;
  /** Draws in CSS pixels. The layer is repainted only when this function is a new one. */
  paint: (context: CanvasRenderingContext2D) => void;
}

/** One of a stack of canvases, so that a slider repaints only the marks that it changes. */
export function Layer({ width, height, paint }: LayerProps) {
  const ref = useRef<HTMLCanvasElement>(null);
  const density = Math.min(2, (window.devicePixelRatio || 1) * useTheme().zoom);
  useLayoutEffect(() => {
    const context = ref.current!.getContext("2d")!;
    context.save();
    context.scale(density, density);
    context.clearRect(0, 0, width + 1, height + 1);
    paint(context);
    context.restore();
  }, [paint, width, height, density]);
  return (
    <canvas
      ref={ref}
      class="xw-layer"
      width={Math.round(width * density)}
      height={Math.round(height * density)}
      style={{ width: `${width}px`, height: `${height}px` }}
    />
  );
}
