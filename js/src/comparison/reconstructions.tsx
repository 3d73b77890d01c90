/** For autoencoders: how good the copies are, and originals beside them. */

import { brief, share } from "../shared/draw/format";
import { Picture } from "../shared/draw/raster";
import { Panel } from "../shared/ui/controls";
import { ModelName } from "./names";
import type { Gallery } from "./payload";
import type { Store } from "./store";

// The pictures that a narrow widget has room for.
const FEW = 6;

const HEADINGS = ["Model", "Mean PSNR (dB)", "Stable rank", "Lower bound on L", "Upper bound on L"];

const decibels = (psnr: number) => (psnr === Number.POSITIVE_INFINITY ? "∞" : psnr.toFixed(1));

function Pictures({ store, gallery }: { store: Store; gallery: Gallery }) {
  const { shape, rows, originals } = gallery;
  const { models } = store.overview.value!;
  const copies = store.shown.value.flatMap((shown) =>
    gallery.copies.filter(({ model }) => model === shown),
  );
  if (copies.length === 0) return null;
  return (
    <div
      class="xw-gallery"
      style={{ "--xw-columns": rows.length, "--xw-few": Math.min(FEW, rows.length) }}
    >
      <span>Original</span>
      {originals.map((pixels, k) => (
        <figure key={rows[k]} data-extra={k >= FEW}>
          <Picture shape={shape} bytes={pixels} label={`Row ${rows[k]}, original`} />
          <figcaption>row {rows[k]}</figcaption>
        </figure>
      ))}
      {copies.map(({ model, pixels: pictures, psnr }) => [
        <ModelName key={model} store={store} model={model} />,
        pictures.map((pixels, k) => (
          <figure key={`${model} ${rows[k]}`} data-extra={k >= FEW}>
            <Picture
              shape={shape}
              bytes={pixels}
              label={`Row ${rows[k]} as ${models[model]!.name} reconstructs it`}
            />
            <figcaption>{decibels(psnr[k]!)} dB</figcaption>
          </figure>
        )),
      ])}
    </div>
  );
}

export function Reconstructions({ store }: { store: Store }) {
  const { models, ranks, galleries } = store.overview.value!;
  return (
    <Panel
      name="reconstructions"
      title="Reconstructions"
      help="PSNR is the peak signal-to-noise ratio: higher is a closer copy. A perfect autoencoder has a Lipschitz constant L of 1 on the data; a blurry one draws rows together, which lowers the bound. Bounds are in the 2-norm."
      wide
    >
      <div class="xw-scroll">
        <table aria-label="Reconstructions">
          <thead>
            <tr>
              {HEADINGS.map((title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {models.map(({ name }, model) => (
              <tr key={name}>
                <th scope="row">
                  <ModelName store={store} model={model} />
                </th>
                <td>{decibels(ranks.psnr![model]!)}</td>
                <td>{share(ranks.stable_rank[model]!)}</td>
                <td>{share(ranks.lipschitz_lower[model]!)}</td>
                <td>{brief(ranks.lipschitz_upper[model]!, 4)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {galleries.map((gallery, k) => (
        <Pictures key={k} store={store} gallery={gallery} />
      ))}
    </Panel>
  );
}
