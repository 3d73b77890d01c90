import type { FunctionComponent } from "preact";
import { useMemo } from "preact/hooks";
import { brief, PENDING } from "../../../shared/draw/format";
import { Empty, Panel } from "../../../shared/ui/controls";
import { Fetched } from "../../../shared/ui/fetched";
import type { PanelProps } from "../about";
import { FeatureBars, SHOWN_FEATURES } from "./feature-bars";
import { Pictures } from "./pictures";
import { Reasons } from "./reasons";
import { useSides, type ViewProps } from "./sides";
import { useSubject } from "./subject";
import { Traces } from "./traces";
import { Words } from "./words";

/** By the kind of input: what is fetched, and its view. */
const VIEWS: Record<string, [string, FunctionComponent<ViewProps>]> = {
  table: ["rows", FeatureBars],
  inputs: ["rows", FeatureBars],
  text: ["texts", Words],
  series: ["series", Traces],
  images: ["pictures", Pictures],
};

export function Inspector({ store, about }: PanelProps) {
  const { rows, point, reason = about.help, measures, awaited, ...subject } = useSubject(store);
  const [search, setSearch] = store.view.use("search");
  const { kind, features, values } = store.overview.value!;
  const focus = store.activeSeries.value;
  const [noun, View] = VIEWS[kind]!;
  const { sides, explainers, error } = useSides(store, rows, point);
  // A new radius often leaves the rows as they were, and then there is nothing to redraw.
  const shown = useMemo(
    () => sides && <View {...{ store, sides, explainers, focus, search }} />,
    [rows.join(), point, !sides, search, values, store.series.value, focus],
  );
  const write = (value?: number) => <b>{value === undefined ? PENDING : brief(value, 4)}</b>;
  const facts = measures && (
    <>
      : distance {write(measures[0])}, ratio {write(measures[1])} for {focus.title}
    </>
  );
  return (
    <Panel
      {...about}
      help={[reason, facts, "."]}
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
      {rows.length === 0 ? (
        <Empty>Select a row, or raise r until there is a near pair</Empty>
      ) : (
        <Fetched
          waiting={awaited ?? `Fetching these ${noun} from Python…`}
          error={subject.error ?? error}
        >
          {awaited ? undefined : shown}
        </Fetched>
      )}
      {rows.length > 0 && <Reasons store={store} rows={rows} />}
    </Panel>
  );
}
