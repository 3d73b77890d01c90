/** Step 2: perturbed copies, with their weights and predictions. */

import { range } from "d3-array";
import { brief, count } from "../../shared/draw/format";
import { Panel } from "../../shared/ui/controls";
import { Meter } from "../../shared/ui/meter";
import { Slider } from "../../shared/ui/slider";
import { outputText } from "../numbers";
import type { Fit } from "../payload";
import { Picture } from "../picture";
import { hiddenIn, proximity, type Store } from "../store";
import { Fixed, Waiting } from "./common";
import { Kernel } from "./kernel";

const SAMPLE_STOPS = [20, 50, 100, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000];
// As in `_widgets/image/widget.py`.
const SAMPLE_LIMITS: [number, number] = [3, 100_000];
// From an eighth of the typical distance to four times it.
const SIGMA_FACTORS = range(-24, 17).map((step) => 2 ** (step / 8));

export function SampleCard({ store, fit, sample }: { store: Store; fit: Fit; sample: number }) {
  const subject = store.subject.value!;
  const [value, weight] = [fit.values[sample]!, proximity(fit.distances[sample]!, fit.sigma)];
  const hidden = hiddenIn(fit, sample);
  const label = sample === 0 ? "The original" : `A copy with ${hidden.length} superpixels hidden`;
  return (
    <>
      <Picture store={store} label={label} hidden={hidden}>
        {sample === 0 && <span class="xw-tag">Original</span>}
      </Picture>
      <span class="xw-sample-facts">
        <span class="xw-soft">Model</span>
        {subject.quantity === "probability" ? <Meter share={value} /> : <span />}
        <b>{outputText(subject, value)}</b>
        <span class="xw-soft">Weight</span>
        <Meter share={weight} />
        <b>{weight < 0.0005 ? "<0.001" : weight.toFixed(3)}</b>
      </span>
    </>
  );
}

function Gallery({ store }: { store: Store }) {
  const fit = store.fit.value;
  if (!fit) return <Waiting store={store} />;
  return (
    <div class="xw-copies">
      {fit.examples.map((sample) => (
        <button
          key={sample}
          type="button"
          class="xw-sample"
          title="Hide the same superpixels in step 1"
          onClick={() => store.set("hidden", hiddenIn(fit, sample))}
        >
          <SampleCard store={store} fit={fit} sample={sample} />
        </button>
      ))}
      <Kernel fit={fit} sigma={store.sigma.value} />
    </div>
  );
}

function SampleCount({ store }: { store: Store }) {
  const samples = store.samples.value;
  if (!store.live.value) {
    return <Fixed label="Samples">{count(store.fit.value?.samples ?? samples)} copies.</Fixed>;
  }
  return (
    <Slider
      label="Samples"
      costly
      symbol="samples"
      stops={SAMPLE_STOPS}
      limits={SAMPLE_LIMITS}
      value={samples}
      onChange={(value) => store.set("samples", Math.round(value))}
    >
      Each copy is run through the model once.
    </Slider>
  );
}

function KernelWidth({ store }: { store: Store }) {
  const [sigma, fit, saved] = [store.sigma.value, store.fit.value, store.saved.value];
  if (!(store.live.value || saved)) return <Fixed label="Kernel width σ">{brief(sigma)}.</Fixed>;
  const typical = store.cut.value!.typicalDistance;
  const sigmas =
    saved?.sigmas ??
    SIGMA_FACTORS.map((factor) =>
      factor === 1 ? typical : Number((factor * typical).toPrecision(3)),
    );
  const tooFew = fit && fit.effectiveSamples < store.surrogate.value!.regions.length + 2;
  return (
    <Slider
      label="Kernel width σ"
      symbol="σ"
      stops={sigmas}
      value={sigma}
      onChange={(value) => store.setSigma(value || sigmas[0]!)}
    >
      {fit && (
        <>
          {count(fit.samples)} weighted copies count as{" "}
          <b class={tooFew ? "xw-alarm" : undefined}>
            {brief(fit.effectiveSamples, 2)}
            {tooFew && ", too few"}
          </b>
          .
        </>
      )}
    </Slider>
  );
}

export function Samples({ store }: { store: Store }) {
  return (
    <Panel
      name="samples"
      title="Hide some at random, and ask the model"
      help={`Each copy hides each superpixel with probability ½, and fills it with ${store.subject.value!.fill}. The nearer a copy stays to the image, the more weight it gets. These run from the nearest to the farthest.`}
    >
      <div class="xw-exhibit">
        <Gallery store={store} />
      </div>
      <div class="xw-slider-pair">
        <SampleCount store={store} />
        <KernelWidth store={store} />
      </div>
    </Panel>
  );
}
