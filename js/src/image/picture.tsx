import type { ComponentChildren } from "preact";
import { Raster } from "../shared/draw/raster";
import type { Store } from "./store";

// Pixels of a smaller image are shown as squares, and not blurred.
const COARSE_SIDE = 96;

interface PictureProps {
  store: Store;
  label: string;
  hidden: number[];
  /** Drawn on top, in pixels of the image. */
  marks?: ComponentChildren;
  children?: ComponentChildren;
}

/** The image as the model sees it when some superpixels are hidden. */
export function Picture({ store, label, hidden, marks, children }: PictureProps) {
  const [image, paths, { colours }] = [store.image.value!, store.outlines.value, store.cut.value!];
  // One path for each colour, with a thin stroke, leaves no seam and no sliver of the image.
  const patches = new Map<string, string>();
  for (const id of hidden.filter((id) => id < paths.length)) {
    const [red, green = red, blue = red] = colours[id]!;
    const colour = `rgb(${red},${green},${blue})`;
    patches.set(colour, (patches.get(colour) ?? "") + paths[id]);
  }
  return (
    <span
      class="xw-photo"
      data-coarse={Math.max(image.width, image.height) < COARSE_SIDE}
      style={{ "--xw-aspect": image.width / image.height }}
    >
      <Raster image={image} label={label} />
      <svg viewBox={`0 0 ${image.width} ${image.height}`} role="presentation">
        {[...patches].map(([colour, path]) => (
          <path key={colour} d={path} fill={colour} stroke={colour} />
        ))}
        {marks}
      </svg>
      {children}
    </span>
  );
}

interface BadgeProps {
  store: Store;
  id: number;
  sign?: string;
}

/** A superpixel's number, pinned to it. */
export function Badge({ store, id, sign }: BadgeProps) {
  const { width, height } = store.image.value!;
  const [x = 0, y = 0] = store.cut.value!.centres[id] ?? [];
  const along = (at: number, size: number) =>
    `clamp(14px, ${(100 * (at + 0.5)) / size}%, 100% - 14px)`;
  return (
    <span
      class="xw-badge"
      data-sign={sign}
      style={{ left: along(x, width), top: along(y, height) }}
    >
      {id}
    </span>
  );
}

export function PointedOutline({ store }: { store: Store }) {
  const path = store.outlines.value[store.pointed.value ?? -1];
  return path ? <path class="xw-pointed" d={path} /> : null;
}

/** Handlers that make an element stand for a superpixel in every panel. */
export function pointsAt({ pointed }: Store, id: number) {
  const point = (to: number | null) => () => {
    pointed.value = to;
  };
  return {
    onPointerEnter: point(id),
    onPointerLeave: point(null),
    onFocus: point(id),
    onBlur: point(null),
  };
}
