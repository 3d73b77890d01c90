import { useEffect, useState } from "preact/hooks";
import type { Questions } from "./payload";
import type { Store } from "./store";

// A question waits for the slider or the pointer to rest, so a drag does not queue up work.
const REST_MS = 90;

interface Outcome<Answer> {
  answer?: Answer;
  error?: string;
}

/** Ask Python for detail. Only the answer to the latest question is ever returned. */
export function useAnswer<Kind extends keyof Questions>(
  { host, status }: Store,
  kind: Kind,
  details: Questions[Kind][0] | null,
): Outcome<Questions[Kind][1]> {
  const key = details && JSON.stringify({ kind, study: status.value?.study, ...details });
  const [latest, setLatest] = useState<Outcome<unknown> & { key: string }>();
  useEffect(() => {
    if (!key) return;
    let wanted = true;
    const timer = setTimeout(() => {
      host.ask(JSON.parse(key)).then(
        (answer) => wanted && setLatest({ key, answer }),
        (error: Error) => wanted && setLatest({ key, error: error.message }),
      );
    }, REST_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [host, key]);
  return latest?.key === key ? (latest as Outcome<Questions[Kind][1]>) : {};
}
