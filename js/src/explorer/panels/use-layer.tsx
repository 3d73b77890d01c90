import { useCallback, useId } from "preact/hooks";
import { Layer } from "../../shared/draw/layer";

/** A canvas of this size, repainted only when one of `inputs` changes. */
export function useLayer(
  { width, height }: { width: number; height: number },
  inputs: unknown[],
  paint: (context: CanvasRenderingContext2D) => void,
) {
  return <Layer key={useId()} width={width} height={height} paint={useCallback(paint, inputs)} />;
}
