/** Which explainer to prefer at this radius, in Python's words. */

import { greatest } from "d3-array";
import { useMemo } from "preact/hooks";
import { SeriesName } from "../../shared/ui/series-name";
import type { Verdict as Judgement } from "../state/payload";
import type { Store } from "../state/store";
import { Answers } from "./answers";

function Ranking({ store, verdict }: { store: Store; verdict: Judgement }) {
  const named = (name: string) => {
    const series = store.series.value.find((one) => one.name === name);
    return series && <SeriesName key={name} series={series} />;
  };
  return (
    <ul class="xw-tiers" aria-label="Ranking by locality">
      {verdict.ranking.map((tier, place) => (
        <li key={place} data-best={place === 0}>
          <b>{place + 1}</b>
          {tier.map(named)}
        </li>
      ))}
      {verdict.setAside.length > 0 && (
        <li data-aside>
          <span>Set aside</span>
          {verdict.setAside.map(named)}
        </li>
      )}
    </ul>
  );
}

function Words({ store, verdict }: { store: Store; verdict: Judgement }) {
  const [headline, ...reasons] = verdict.sentences;
  return (
    <>
      <div class="xw-verdict-head">
        <h4>{headline}</h4>
        {!store.judged.value && <Ranking store={store} verdict={verdict} />}
      </div>
      <p>
        {reasons.join(" ")} <small>{verdict.notes.join(" ")}</small>
      </p>
    </>
  );
}

/** The longest headline, reasons and ranking, which may each come from another radius. */
function roomiest(verdicts: Judgement[]): Judgement {
  const [headline] = greatest(verdicts, ({ sentences }) => sentences[0]!.length)!.sentences;
  const { sentences, notes } = greatest(
    verdicts,
    (one) => [...one.sentences.slice(1), ...one.notes].join(" ").length,
  )!;
  return {
    ...greatest(verdicts, ({ ranking, setAside }) => ranking.length + (setAside.length && 1.5))!,
    sentences: [headline!, ...sentences.slice(1)],
    notes,
  };
}

export function awaitedVerdict(store: Store): string {
  const { state, waiting } = store.status.value!;
  const [atStops] = store.verdicts;
  if (atStops!.value?.error) return `There is no verdict. ${atStops!.value.error}`;
  if (atStops!.value)
    return store.live.value ? "Judging this radius…" : "This radius needs Python.";
  if (state !== "running") return "The verdict and the controls need the work to finish.";
  return store.judged.value && waiting.length === 0
    ? "Checking each explainer on the model…"
    : "The verdict comes when every explainer has finished…";
}

export function Verdict({ store }: { store: Store }) {
  const all = store.verdicts.flatMap((part) => part.value ?? []);
  const verdict = all
    .map(({ radii, verdicts }) => verdicts[radii.indexOf(store.r.value)])
    .find(Boolean);
  // A hidden copy of the longest holds its room, or a drag would move the slider that is dragged.
  const room = useMemo(() => {
    const verdicts = all[0]?.verdicts ?? [];
    return (
      verdicts.length > 0 && (
        <div aria-hidden="true">
          <Words store={store} verdict={roomiest(verdicts)} />
        </div>
      )
    );
  }, [store, all[0]]);
  const shown = useMemo(
    () => verdict && <Words store={store} verdict={verdict} />,
    [store, verdict],
  );
  return (
    <section class="xw-verdict" aria-label="Verdict">
      <div>{shown ?? <p class="xw-pending">{awaitedVerdict(store)}</p>}</div>
      {room}
      {store.judged.value && <Answers store={store} />}
    </section>
  );
}
