/** Under the sampled protocol: a row beside the worst of the points sampled around it. */

import type { ComponentChildren } from "preact";
import { brief } from "../../../shared/draw/format";
import { Fetched } from "../../../shared/ui/fetched";
import type { Pictures } from "../../state/payload";
import type { Store } from "../../state/store";
import { useAnswer } from "../../state/use-answer";
import { BarTable } from "./feature-bars";
import { Gallery } from "./pictures";
import { mostSensitive } from "./subject";

export interface Inspection {
  help: ComponentChildren;
  /** Without it, the inspector shows `rows`. */
  content?: ComponentChildren;
  rows: number[];
}

export function useSampledInspection(store: Store, search: string): Inspection | undefined {
  const sampled = store.sampled.value;
  const { series, slice } = store.active.value;
  const selection = store.selection.value;
  const row = sampled && (selection.length ? mostSensitive(slice, selection) : slice.worst[0]!.i);
  const canAsk = sampled?.live && store.live.value;
  const question = canAsk ? { row: row!, r: slice.radius, name: series.name } : null;
  const { answer: point, error } = useAnswer(store, "point", question);
  if (row === null) return undefined;
  const subject =
    ["The worst row", "The selected row"][selection.length] ?? "The most sensitive selected row";
  if (!canAsk) return { rows: [row], help: `${subject}. Its worst sampled point needs the model.` };

  const { picture } = store.overview.value!;
  const shown =
    point &&
    (picture ? (
      <Gallery
        store={store}
        rows={[row, point]}
        shape={picture}
        explainers={series.slot === null ? [] : [series]}
        answer={point as Pictures}
      />
    ) : (
      <BarTable
        store={store}
        rows={[row, point]}
        search={search}
        slot={series.slot}
        values={point.values!}
        attributions={point.attributions![0]}
      />
    ));
  return {
    rows: [row],
    help: (
      <>
        {subject} and its worst sampled point
        {point && (
          <>
            : distance <b>{brief(point.distance, 4)}</b>, ratio <b>{brief(point.ratio, 4)}</b> for{" "}
            {series.title}
          </>
        )}
        .
      </>
    ),
    content: (
      <Fetched waiting="Explaining the points around this row…" error={error}>
        {shown}
      </Fetched>
    ),
  };
}
