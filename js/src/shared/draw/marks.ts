/** Canvas marks. They take screen positions, and know nothing of explainers or of Jupyter. */

import { isVisible, markedRow, markerCount, type Places } from "./geometry";
import { symbolPath } from "./symbols";
import { channels } from "./theme";

type Context = CanvasRenderingContext2D;
/** 1 for each selected marker, or null when nothing is selected. */
type Mask = ArrayLike<number> | null;

export interface MarkStyle {
  colour: string;
  shape: number;
  /** Relative to an ordinary marker. */
  size: number;
}

/** Row `k` is drawn in `styles[groups[k]]`. */
export interface Paint {
  groups: ArrayLike<number>;
  styles: MarkStyle[];
}

// Without a GPU, filling paths takes longer than a frame beyond this many markers.
export const MOST_SHAPED_MARKERS = 1500;
export const FADED = 0.42;

export function drawPoints(
  context: Context,
  places: Places,
  paint: Paint,
  selected: Mask,
  outline: string,
) {
  const markers = markerCount(places);
  let visible = 0;
  for (let k = 0; k < markers && visible <= MOST_SHAPED_MARKERS; k++) {
    if (isVisible(places, markedRow(places, k))) visible++;
  }
  if (visible > MOST_SHAPED_MARKERS) return stampPoints(context, places, paint, selected);

  const area = visible > 800 ? 14 : visible > 300 ? 19 : 30;
  const paths: Path2D[] = [];
  const density = context.getTransform().a;
  context.strokeStyle = outline;
  context.lineWidth = 1.2;
  for (let k = 0; k < markers; k++) {
    const row = markedRow(places, k);
    if (!isVisible(places, row)) continue;
    const group = paint.groups[row]!;
    const { colour, shape, size } = paint.styles[group]!;
    paths[group] ??= new Path2D(symbolPath(shape, area * size));
    context.setTransform(
      density,
      0,
      0,
      density,
      places.x[row]! * density,
      places.y[row]! * density,
    );
    context.globalAlpha = selected && !selected[row] ? FADED : 1;
    context.fillStyle = colour;
    if (visible <= 800) context.stroke(paths[group]);
    context.fill(paths[group]);
  }
}

interface Stamps {
  selected: Mask;
  image: ImageData;
  /** The pixels that some dot covers, and the row whose dot is on top there. */
  pixels: Uint32Array;
  rows: Uint32Array;
}

// A slider changes only the colours, so which row owns each pixel is found once.
const stamped = new WeakMap<Places, Stamps>();

function stampsOf(context: Context, places: Places, selected: Mask): Stamps {
  const { width, height } = context.canvas;
  const known = stamped.get(places);
  if (known?.selected === selected && known.image.width === width) return known;
  const density = width / places.width;
  const side = Math.round((places.x.length > 8000 ? 2 : 3) * density);
  const owners = new Int32Array(width * height).fill(-1);
  for (const onTop of selected ? [0, 1] : [1]) {
    for (let k = 0, markers = markerCount(places); k < markers; k++) {
      const row = markedRow(places, k);
      if (selected && selected[row] !== onTop) continue;
      const left = Math.floor(places.x[row]! * density - side / 2 + 0.5);
      const top = Math.floor(places.y[row]! * density - side / 2 + 0.5);
      if (left < 0 || top < 0 || left + side > width || top + side > height) continue;
      for (let y = top; y < top + side; y++)
        owners.fill(row, y * width + left, y * width + left + side);
    }
  }
  const pixels = Uint32Array.from(owners.keys()).filter((pixel) => owners[pixel]! >= 0);
  const rows = pixels.map((pixel) => owners[pixel]!);
  const found = { selected, pixels, rows, image: context.createImageData(width, height) };
  stamped.set(places, found);
  return found;
}

/** Write small dots straight into the pixels. Selected rows go on top. */
function stampPoints(context: Context, places: Places, paint: Paint, selected: Mask) {
  const { image, pixels, rows } = stampsOf(context, places, selected);
  const [data, { groups }] = [new Int32Array(image.data.buffer), paint];
  const colours = Int32Array.from(paint.styles, ({ colour }) => {
    const [red, green, blue] = channels(colour);
    return red | (green << 8) | (blue << 16);
  });
  // Dots are pale unless selected, so that arrows and lines show on top of them.
  const [plain, chosen] = [(255 * (selected ? 0.6 * FADED : 0.5)) << 24, (255 * 0.9) << 24];
  for (let k = 0; k < pixels.length; k++) {
    const row = rows[k]!;
    data[pixels[k]!] = colours[groups[row]!]! | (selected?.[row] ? chosen : plain);
  }
  context.putImageData(image, 0, 0);
}

export interface Arrows {
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  /** Pixels for one unit of length. */
  scale: number;
}

export const TYPICAL_ARROW_PX = 25;
const LONGEST_ARROW_PX = 2 * TYPICAL_ARROW_PX;

export function drawArrows(context: Context, places: Places, arrows: Arrows, rows: number[]) {
  const shafts = new Path2D();
  const heads = new Path2D();
  for (const row of rows) {
    const size = Math.hypot(arrows.x[row]!, arrows.y[row]!);
    const length = Math.min(size * arrows.scale, LONGEST_ARROW_PX);
    if (!(length > 2)) continue;
    const [right, down] = [arrows.x[row]! / size, -arrows.y[row]! / size];
    const head = Math.min(5, length / 2);
    const [x, y] = [places.x[row]!, places.y[row]!];
    const [neckX, neckY] = [x + right * (length - head), y + down * (length - head)];
    shafts.moveTo(x, y);
    shafts.lineTo(neckX, neckY);
    heads.moveTo(x + right * length, y + down * length);
    heads.lineTo(neckX - down * head * 0.45, neckY + right * head * 0.45);
    heads.lineTo(neckX + down * head * 0.45, neckY - right * head * 0.45);
  }
  context.stroke(shafts);
  context.fill(heads);
}

/** Join pairs of rows. Each line is stroked alone, so that overlaps add up. */
export function drawLinks(context: Context, { x, y }: Places, links: { i: number; j: number }[]) {
  context.lineCap = "round";
  for (const { i, j } of links) {
    context.beginPath();
    context.moveTo(x[i]!, y[i]!);
    context.lineTo(x[j]!, y[j]!);
    context.stroke();
  }
}

export function drawRings(
  context: Context,
  { x, y }: Places,
  rows: Iterable<number>,
  radius: number,
) {
  for (const row of rows) {
    context.beginPath();
    context.arc(x[row]!, y[row]!, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}

/** Cover everything in a translucent colour, except for a small window on each of `rows`. */
export function drawSpotlight(
  context: Context,
  places: Places,
  rows: Iterable<number>,
  radius: number,
) {
  context.fillRect(0, 0, places.width, places.height);
  for (const row of rows) {
    context.clearRect(places.x[row]! - radius, places.y[row]! - radius, 2 * radius, 2 * radius);
  }
}

/** Pairs that break λ. A few should leap out; hundreds should stay a veil. */
export function drawBroken(context: Context, places: Places, links: { i: number; j: number }[]) {
  context.globalAlpha = Math.min(0.9, 5 / Math.sqrt(links.length));
  context.lineWidth = links.length > 40 ? 1 : 1.5;
  drawLinks(context, places, links);
  // The worst pairs are often too close together for a line to show.
  const tiny = links.filter(
    ({ i, j }) => Math.hypot(places.x[i]! - places.x[j]!, places.y[i]! - places.y[j]!) < 6,
  );
  drawRings(context, places, new Set(tiny.map(({ i }) => i)), 5.5);
}
