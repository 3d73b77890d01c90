/** Asking Python for a check, and the frame that shows how it stands. */

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { counted } from "../../shared/draw/format";
import { NEEDS_PYTHON } from "../../shared/host/widget";
import { Empty, Errors, Panel } from "../../shared/ui/controls";
import type { Store } from "../state/store";
import type { Results } from "./results";

type Kind = keyof Results;
type Options = {
  r?: number;
  name?: string;
  feature?: number;
  rows?: number[];
  samples?: number;
  noise?: number;
};

interface Outcome<Result> {
  request: Options;
  result?: Result;
  /** Why the check does not apply. */
  note?: string;
  error?: string;
}

// A check waits for the slider or the selection to rest, so a drag does not queue up work.
const REST_MS = 200;

const part = <Part,>(store: Store, name: string) => store.part<Part>(`check:${name}`).value;

export const lastRequest = (store: Store, kind: Kind) =>
  part<Outcome<unknown>>(store, kind)?.request;

const keyOf = ({ r, name, feature, rows, samples, noise }: Options) =>
  JSON.stringify([r, name, feature, rows, samples, noise]);

/** The latest outcome of a check. With `follow`, it is asked for whenever `options` rest. */
export function useCheck<Name extends Kind>(
  store: Store,
  kind: Name,
  options: Options,
  follow: boolean,
) {
  const outcome = part<Outcome<Results[Name]>>(store, kind);
  const key = keyOf(options);
  const link = store.host.link.value;
  const run = (chosen = options) => store.host.tell({ check: { kind, ...chosen } });
  useEffect(() => {
    if (!follow) return;
    const timer = setTimeout(run, outcome ? REST_MS : 0);
    return () => clearTimeout(timer);
  }, [key, follow, part(store, "resets")]);
  return {
    ...outcome,
    /** Why it cannot be run now. */
    obstacle: link === "live" ? undefined : NEEDS_PYTHON[link],
    stale: !!outcome && keyOf(outcome.request) !== key,
    work: part<{ label: string; fraction: number | null }>(store, `${kind}:work`),
    run,
    cancel: () => store.host.tell({ check: { cancel: kind } }),
  };
}

function Button({ onClick, children }: { onClick(): void; children: ComponentChildren }) {
  return (
    <button type="button" class="xw-button" onClick={() => onClick()}>
      {children}
    </button>
  );
}

type State = Pick<
  ReturnType<typeof useCheck>,
  "work" | "stale" | "error" | "run" | "cancel" | "obstacle"
>;

/** Progress while a check runs; afterwards, a way to bring it up to date. */
export function Standing({ work, stale, error, run, cancel, obstacle }: State) {
  if (obstacle) return stale ? <span class="xw-pending">Out of date: needs Python</span> : null;
  if (!work && !stale && !error) return null;
  return (
    <div class="xw-progress">
      <span role="status">{work?.label ?? (stale ? "Out of date" : "Failed")}</span>
      {work && <progress aria-label="Progress of the check" value={work.fraction ?? 0} />}
      <Button onClick={work ? cancel : run}>{work ? "Cancel" : "Run again"}</Button>
    </div>
  );
}

interface CheckProps<Name extends Kind> {
  store: Store;
  kind: Name;
  title: string;
  help: ComponentChildren;
  options?: Options;
  /** Makes the check wait for a button, which says this with the number in place of ROWS. */
  action?: string;
  /** Offers to run on the selected rows alone. */
  bySelection?: boolean;
  tools?: ComponentChildren;
  wide?: boolean;
  children(result: Results[Name], request: Options): ComponentChildren;
}

export function Check<Name extends Kind>(props: CheckProps<Name>) {
  const { store, kind, action, options = {}, bySelection } = props;
  const rows = bySelection && store.selection.value.length ? store.selection.value : undefined;
  const ranOn = lastRequest(store, kind)?.rows;
  const check = useCheck(store, kind, ranOn && rows ? { ...options, rows } : options, !action);
  const { result, request, note, error, work, stale, obstacle } = check;
  const onAll = (
    <Button onClick={() => check.run(options)}>
      {action?.replace("ROWS", `all ${counted(store.overview.value!.rows, "row")}`) ?? "Run"}
    </Button>
  );
  const onSelected = rows && (
    <Button onClick={() => check.run({ ...options, rows })}>
      Run on the {counted(rows.length, "selected row")} alone
    </Button>
  );
  return (
    <Panel
      name={`check xw-check-${kind}`}
      title={props.title}
      help={props.help}
      wide={props.wide}
      pending={stale}
      tools={
        <>
          <Standing {...check} />
          {props.tools}
        </>
      }
    >
      {result ? (
        <>
          {props.children(result, request!)}
          {bySelection && !obstacle && (
            <p class="xw-caption xw-actions">
              {ranOn && <b>Measured on {counted(ranOn.length, "selected row")} alone.</b>}
              {ranOn ? onAll : onSelected}
            </p>
          )}
        </>
      ) : error ? (
        <Errors errors={[error]} />
      ) : (
        <Empty>
          {note ??
            obstacle ??
            (work ? (
              "Working…"
            ) : (
              <span class="xw-actions">
                {onAll}
                {onSelected}
              </span>
            ))}
        </Empty>
      )}
    </Panel>
  );
}
