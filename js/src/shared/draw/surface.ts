/** The model's surface, behind a scatter plot. */

import type { Surface } from "../payload";
import type { Scale } from "./axes";
import { rasterise, toCanvas } from "./raster";
import { channels, cycle, type Theme } from "./theme";

/** The predicted class as a tint that fades toward the class borders. */
export function surfaceCanvas({ strength, classes }: Surface, theme: Theme): HTMLCanvasElement {
  const size = { width: strength[0]!.length, height: strength.length };
  const tints = theme.classes.map(channels);
  const image = rasterise(size, (pixel) => {
    const [row, column] = [Math.floor(pixel / size.width), pixel % size.width];
    const level = strength[row]![column]!;
    if (!classes) return [...channels(theme.sequential(level)), 56];
    return [...cycle(tints, classes[row]![column]!), 5 + 36 * level];
  });
  return toCanvas(image);
}

export function drawSurface(
  context: CanvasRenderingContext2D,
  canvas: HTMLCanvasElement,
  surface: Surface,
  [x, y]: [Scale, Scale],
) {
  // Grid points are pixel centres, and a negative height flips the bottom row to the bottom.
  const stepX = (x(surface.x[1]) - x(surface.x[0])) / (canvas.width - 1);
  const stepY = (y(surface.y[1]) - y(surface.y[0])) / (canvas.height - 1);
  context.save();
  context.transform(stepX, 0, 0, stepY, x(surface.x[0]), y(surface.y[0]));
  context.drawImage(canvas, -0.5, -0.5);
  context.restore();
}
