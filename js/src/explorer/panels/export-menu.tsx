import { useRef, useState } from "preact/hooks";
import type { Questions } from "../state/payload";
import type { Store } from "../state/store";

const FORMATS = {
  report: "Report for a reviewer (HTML)",
  html: "Interactive page (HTML)",
  pdf: "Figure (PDF)",
  svg: "Figure (SVG)",
  png: "Figure (PNG)",
  csv: "Scores (CSV)",
  tex: "Scores (LaTeX)",
  txt: "Methods paragraph",
};

function download({ name, bytes }: Questions["export"][1]) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

export function ExportMenu({ store }: { store: Store }) {
  const menu = useRef<HTMLDetailsElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const close = () => {
    // Removing the widget takes the focus away too.
    if (menu.current) menu.current.open = false;
  };
  const closeAndRefocus = () => {
    close();
    menu.current!.querySelector("summary")!.focus();
  };
  async function save(format: string) {
    closeAndRefocus();
    setError(undefined);
    setBusy(true);
    try {
      download((await store.host.ask({ kind: "export", format })) as Questions["export"][1]);
    } catch (failure) {
      setError((failure as Error).message);
    }
    setBusy(false);
  }
  return (
    <>
      {error && (
        <span class="xw-alarm" role="alert">
          {error}
        </span>
      )}
      <details
        ref={menu}
        class="xw-export"
        onKeyDown={({ key }) => key === "Escape" && closeAndRefocus()}
        onFocusOut={({ currentTarget, relatedTarget }) =>
          currentTarget.contains(relatedTarget as Node) || close()
        }
      >
        <summary class="xw-button">{busy ? "Exporting…" : "Export"}</summary>
        <div>
          {Object.entries(FORMATS).map(([format, label]) => (
            <button
              key={format}
              type="button"
              // Safari does not focus a button that is clicked, which would close the menu first.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => save(format)}
            >
              {label}
            </button>
          ))}
        </div>
      </details>
    </>
  );
}
