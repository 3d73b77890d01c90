/** The borders of superpixels as SVG paths, in pixels of the image. */

/** Return a path for each label. Holes wind the other way, so each path can also be filled. */
export function outlines(labels: ArrayLike<number>, width: number, count: number): string[] {
  const height = labels.length / width;
  const corner = (x: number, y: number) => y * (width + 1) + x;
  const edges = Array.from({ length: count }, () => new Map<number, number[]>());
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const pixel = y * width + x;
      const own = labels[pixel]!;
      const add = (from: number, to: number) =>
        edges[own]!.set(from, [...(edges[own]!.get(from) ?? []), to]);
      if (y === 0 || labels[pixel - width] !== own) add(corner(x, y), corner(x + 1, y));
      if (x === width - 1 || labels[pixel + 1] !== own) add(corner(x + 1, y), corner(x + 1, y + 1));
      if (labels[pixel + width] !== own) add(corner(x + 1, y + 1), corner(x, y + 1));
      if (x === 0 || labels[pixel - 1] !== own) add(corner(x, y + 1), corner(x, y));
    }
  }
  return edges.map((own) => joined(own, width + 1));
}

function joined(edges: Map<number, number[]>, stride: number): string {
  const place = (corner: number) => `${corner % stride} ${Math.floor(corner / stride)}`;
  let path = "";
  for (const [start, exits] of edges) {
    while (exits.length > 0) {
      path += `M${place(start)}`;
      let [before, here] = [start, exits.pop()!];
      while (here !== start) {
        const next = edges.get(here)!.pop()!;
        if (next - here !== here - before) path += `L${place(here)}`;
        [before, here] = [here, next];
      }
      path += "Z";
    }
  }
  return path;
}
