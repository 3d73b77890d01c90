/** The images of the scatter plot: the model's surface, and thumbnails of the rows. */

import type { Scale } from "../../../shared/draw/axes";
import type { Cloud } from "../../../shared/draw/geometry";
import type { Paint } from "../../../shared/draw/marks";
import { pictureImage, rasterise, toCanvas } from "../../../shared/draw/raster";
import { channels, cycle, type Theme } from "../../../shared/draw/theme";
import type { Overview, Surface } from "../../state/payload";

export const THUMBNAIL_PX = 26;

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

export type Thumbnails = Map<number, HTMLCanvasElement>;

export function thumbnailCanvases({ thumbnails }: Overview): Thumbnails | null {
  if (!thumbnails) return null;
  const { shape, rows, pixels } = thumbnails;
  return new Map(Array.from(rows, (row, k) => [row, toCanvas(pictureImage(shape, pixels[k]!))]));
}

export function drawThumbnail(
  context: CanvasRenderingContext2D,
  canvas: HTMLCanvasElement,
  [x, y]: [number, number],
  side: number,
) {
  const zoom = side / Math.max(canvas.width, canvas.height);
  const [width, height] = [zoom * canvas.width, zoom * canvas.height];
  const [left, top] = [Math.round(x - width / 2), Math.round(y - height / 2)];
  context.beginPath();
  context.roundRect(left - 2, top - 2, width + 4, height + 4, 3);
  context.fill();
  context.drawImage(canvas, left, top, width, height);
}

/** Each thumbnail is framed in its row's colour. */
export function drawThumbnails(
  context: CanvasRenderingContext2D,
  cloud: Cloud,
  thumbnails: Thumbnails,
  rows: number[],
  paint: Paint,
  selected: Uint8Array | null,
) {
  for (const row of rows) {
    context.globalAlpha = selected && !selected[row] ? 0.25 : 1;
    context.fillStyle = paint.styles[paint.groups[row]!]!.colour;
    drawThumbnail(context, thumbnails.get(row)!, [cloud.x[row]!, cloud.y[row]!], THUMBNAIL_PX - 4);
  }
}
