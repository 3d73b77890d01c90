import { useMemo, useState } from "preact/hooks";
import { brief, PENDING } from "../../../shared/draw/format";
import { Empty, Panel } from "../../../shared/ui/controls";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { FeatureBars, SHOWN_FEATURES } from "./feature-bars";
import { Pictures } from "./pictures";
import { useSampledInspection } from "./sampled";
import { type Subject, useSubject } from "./subject";

function PairFacts({ store, subject: { rows, listed } }: { store: Store; subject: Subject }) {
  const [i, j] = rows as [number, number];
  const { name, title } = store.active.value.series;
  const { answer, error } = useAnswer(store, "pair", listed ? null : { i, j, names: [name] });
  if (error) return null;
  const write = (value?: number) => (value === undefined ? PENDING : brief(value, 4));
  return (
    <>
      : distance <b>{write(listed?.distance ?? answer?.distance)}</b>, ratio{" "}
      <b>{write(listed?.ratio ?? answer?.ratios[0])}</b> for {title}
    </>
  );
}

export function Inspector({ store }: { store: Store }) {
  const subject = useSubject(store);
  const [search, setSearch] = useState("");
  const { picture, features } = store.overview.value!;
  const sampled = useSampledInspection(store, search);
  // A new radius often leaves the rows as they were, and then there is nothing to redraw.
  const [first, second] = (sampled ?? subject).rows;
  const rows = useMemo(() => [first, second].filter((row) => row !== undefined), [first, second]);
  return (
    <Panel
      name="inspector"
      title="Inspector"
      help={
        sampled?.help ?? (
          <>
            {subject.reason}
            {rows.length === 2 && <PairFacts store={store} subject={subject} />}.
          </>
        )
      }
      pending={store.pending.value}
      wide
      tools={
        features.length > SHOWN_FEATURES && (
          <input
            type="search"
            aria-label="Find a feature"
            placeholder="Find a feature"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )
      }
    >
      {sampled?.content ? (
        sampled.content
      ) : rows.length === 0 ? (
        <Empty>Select a row, or raise r until there is a near pair</Empty>
      ) : picture ? (
        <Pictures store={store} rows={rows} shape={picture} />
      ) : (
        <FeatureBars store={store} rows={rows} search={search} />
      )}
    </Panel>
  );
}
