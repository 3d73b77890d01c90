import { Empty } from "../../shared/ui/controls";
import type { Store } from "../store";

export function Waiting({ store }: { store: Store }) {
  const failed = store.status.value?.state === "failed";
  return <Empty>{failed ? "No samples to show" : "Waiting for the first samples"}</Empty>;
}
