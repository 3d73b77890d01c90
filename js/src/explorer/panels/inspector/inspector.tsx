import type { FunctionComponent } from "preact";
import { useMemo } from "preact/hooks";
import { brief, PENDING } from "../../../shared/draw/format";
import { seriesColour, useTheme } from "../../../shared/draw/theme";
import { Empty, Panel } from "../../../shared/ui/controls";
import { Fetched } from "../../../shared/ui/fetched";
import type { PanelProps } from "../about";
import { FeatureBars, SHOWN_FEATURES } from "./feature-bars";
import { Graphs } from "./graphs";
import { MARK } from "./marks";
import { Pictures } from "./pictures";
import { Reasons } from "./reasons";
import { useDifference, useSides, type ViewProps } from "./sides";
import { useSubject } from "./subject";
import { Traces } from "./traces";
import { Words } from "./words";

/** By the kind of input: what is fetched, and its view. */
const VIEWS: Record<string, [string, FunctionComponent<ViewProps>]> = {
  table: ["rows", FeatureBars],
  text: ["texts", Words],
  series: ["series", Traces],
  images: ["pictures", Pictures],
  graph: ["graphs", Graphs],
};

export function Inspector({ store, about }: PanelProps) {
  const { rows, point, reason = about.help, measures, awaited, ...subject } = useSubject(store);
  const [search, setSearch] = store.view.use("search");
  const { kind, features, values } = store.overview.value!;
  const focus = store.activeSeries.value;
  const colour = seriesColour(useTheme(), focus.slot);
  const [noun, View] = VIEWS[kind]!;
  const { sides, explainers, error } = useSides(store, rows, point);
  const difference = useDifference(store, rows, point);
  // A new radius often leaves the rows as they were, and then there is nothing to redraw.
  const shown = useMemo(
    () =>
      sides && (
        <div style={{ "--xw-mark": MARK, "--xw-accent": colour }}>
          <View sides={sides()} {...{ store, explainers, focus, search, difference }} />
        </div>
      ),
    [rows.join(), point, !sides, search, values, store.series.value, focus, difference, colour],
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
