/** Which explainer to prefer at this radius, in Python's words. */

import { greatest } from "d3-array";
import { useMemo } from "preact/hooks";
import { Popover } from "../../shared/ui/popover";
import type { Verdict as Judgement } from "../state/payload";
import type { Store } from "../state/store";
import { Answers } from "./answers";

/** What the first screen has room for: the advice, how steady it is, and where it breaks. */
function Words({ store, sentences }: { store: Store; sentences: string[] }) {
  const [headline, warning, ...rest] = sentences;
  const regions = store.verdicts[0]!.value?.steady?.regions ?? [];
  const judged = store.explainers.value.some((series) => store.answerOf(series));
  const [steady, where] = judged && rest.length > 1 ? rest : [warning, judged ? rest[0] : ""];
  return (
    <>
      <h4>{headline}</h4>
      <p>
        {steady}{" "}
        {regions[0] ? <RegionLink store={store} rows={regions[0].rows} text={where!} /> : where}
      </p>
    </>
  );
}

function RegionLink({ store, rows, text }: { store: Store; rows: Uint32Array; text: string }) {
  return (
    <button
      type="button"
      class="xw-region"
      title="Select these rows"
      onClick={() => store.select(Array.from(rows))}
    >
      {text}
    </button>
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
      <div aria-hidden="true" inert>
        <Words store={store} sentences={(all?.[0]?.sentences ?? []).map((_, k) => longest(k))} />
      </div>
    );
  }, [all]);
  return (
    <section class="xw-verdict" aria-label="Verdict">
      <div class="xw-verdict-words">
        <div>
          {verdict ? (
            <Words store={store} sentences={verdict.sentences} />
          ) : (
            <p class="xw-pending">{awaitedVerdict(store)}</p>
          )}
        </div>
        {room}
        <Popover label="Warnings and small print" class="xw-small-print">
          <p>{verdict?.sentences.slice(1).join(" ")}</p>
          {store.verdicts[0]!.value?.steady?.regions.slice(1).map(({ rule, rows }) => (
            <p key={rule}>
              <RegionLink store={store} rows={rows} text={`Also less steady: ${rule}.`} />
            </p>
          ))}
          <p class="xw-small">{verdict?.notes.join(" ")}</p>
        </Popover>
      </div>
      {store.explainers.value.length + store.status.value!.waiting.length > 0 && (
        <Answers store={store} />
      )}
    </section>
  );
}
