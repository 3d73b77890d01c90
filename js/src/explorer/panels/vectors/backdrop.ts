/** Thumbnails of the rows, in place of the scatter plot's markers. */

import type { Places } from "../../../shared/draw/geometry";
import type { Paint } from "../../../shared/draw/marks";
import { pictureImage, toCanvas } from "../../../shared/draw/raster";
import type { Overview } from "../../state/payload";

export const THUMBNAIL_PX = 26;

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
  places: Places,
  thumbnails: Thumbnails,
  rows: number[],
  paint: Paint,
  selected: Uint8Array | null,
) {
  for (const row of rows) {
    context.globalAlpha = selected && !selected[row] ? 0.25 : 1;
    context.fillStyle = paint.styles[paint.groups[row]!]!.colour;
    drawThumbnail(
      context,
      thumbnails.get(row)!,
      [places.x[row]!, places.y[row]!],
      THUMBNAIL_PX - 4,
    );
  }
}
