/** Which explainer to prefer at this radius, in Python's words. */

import { greatest } from "d3-array";
import { useMemo } from "preact/hooks";
import { Popover } from "../../shared/ui/popover";
import type { Verdict as Judgement } from "../state/payload";
import type { Store } from "../state/store";
import { Answers } from "./answers";

/** What the first screen has room for: the advice and the main warning. */
function Words({ sentences: [headline, warning] }: Pick<Judgement, "sentences">) {
  return (
    <>
      <h4>{headline}</h4>
      <p>{warning}</p>
    </>
  );
}

export function awaitedVerdict(store: Store): string {
  const { state, waiting } = store.status.value!;
  const [atStops] = store.verdicts;
  if (atStops!.value?.error) return `There is no verdict. ${atStops!.value.error}`;
  if (atStops!.value)
    return store.live.value ? "Judging this radius…" : "This radius needs Python.";
  if (!store.live.value) return "There is no verdict: the work stopped before it was reached.";
  if (state !== "running") return "The verdict and the controls need the work to finish.";
  return store.judged.value && waiting.length === 0
    ? "Checking each explainer on the model…"
    : "The verdict comes when every explainer has finished…";
}

export function verdictAt(store: Store): Judgement | undefined {
  return store.verdicts
    .flatMap((part) => part.value ?? [])
    .map(({ radii, verdicts }) => verdicts[radii.indexOf(store.r.value)])
    .find(Boolean);
}

export function Verdict({ store }: { store: Store }) {
  const [verdict, all] = [verdictAt(store), store.verdicts[0]!.value?.verdicts];
  // A hidden copy of the longest holds its room, or a drag would move the slider that is dragged.
  const room = useMemo(() => {
    const longest = (k: number) =>
      greatest(all ?? [], ({ sentences }) => sentences[k]?.length ?? 0)?.sentences[k] ?? "";
    return (
      <div aria-hidden="true">
        <Words sentences={[longest(0), longest(1)]} />
      </div>
    );
  }, [all]);
  return (
    <section class="xw-verdict" aria-label="Verdict">
      <div class="xw-verdict-words">
        <div>
          {verdict ? <Words {...verdict} /> : <p class="xw-pending">{awaitedVerdict(store)}</p>}
        </div>
        {room}
        <Popover label="Steadiness and small print" class="xw-small-print">
          <p>{verdict?.sentences.slice(2).join(" ")}</p>
          <p class="xw-small">{verdict?.notes.join(" ")}</p>
        </Popover>
      </div>
      {store.explainers.value.length + store.status.value!.waiting.length > 0 && (
        <Answers store={store} />
      )}
    </section>
  );
}
