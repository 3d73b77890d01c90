/** Pictures and heat maps as pixels. */

import { range } from "d3-array";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { PictureShape } from "../payload";
import { channels } from "./theme";

type Size = { width: number; height: number };

/** Build an image from the red, green, blue and (optionally) opacity of each pixel. */
export function rasterise({ width, height }: Size, colourAt: (pixel: number) => number[]) {
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) image.data.set(colourAt(pixel), 4 * pixel);
  return image;
}

export function pictureImage(shape: PictureShape, bytes: Uint8Array): ImageData {
  const step = shape.channels === 1 ? 0 : 1;
  return rasterise(shape, (pixel) => {
    const first = pixel * shape.channels;
    return [bytes[first]!, bytes[first + step]!, bytes[first + 2 * step]!];
  });
}

/** `valueAt` runs from -1 to 1, and zero takes the middle of the ramp. */
export function heatImage(
  size: Size,
  valueAt: (pixel: number) => number,
  ramp: (t: number) => string,
) {
  return rasterise(size, (pixel) => channels(ramp((1 + valueAt(pixel)) / 2)));
}

export function toCanvas(image: ImageData): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d")!.putImageData(image, 0, 0);
  return canvas;
}

export function Raster({ image, label }: { image: ImageData; label: string }) {
  const ref = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => ref.current!.getContext("2d")!.putImageData(image, 0, 0), [image]);
  return (
    <canvas
      ref={ref}
      class="xw-raster"
      role="img"
      aria-label={label}
      width={image.width}
      height={image.height}
    />
  );
}

export function Ramp({ ramp }: { ramp: (t: number) => string }) {
  const stops = range(9).map((step) => ramp(step / 8));
  return <span class="xw-ramp" style={{ background: `linear-gradient(90deg,${stops.join()})` }} />;
}

type PictureProps = { shape: PictureShape; bytes: Uint8Array; label: string };

export function Picture({ shape, bytes, label }: PictureProps) {
  return <Raster image={useMemo(() => pictureImage(shape, bytes), [shape, bytes])} label={label} />;
}
