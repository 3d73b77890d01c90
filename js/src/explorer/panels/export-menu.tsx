import { useState } from "preact/hooks";
import { Popover } from "../../shared/ui/popover";
import type { Questions } from "../state/payload";
import type { Store } from "../state/store";

const FORMATS = {
  "These hold rows of your data": {
    html: "Interactive page (HTML)",
    pdf: "Figure (PDF)",
    svg: "Figure (SVG)",
    png: "Figure (PNG)",
  },
  "These hold no rows": {
    report: "Report for a reviewer (HTML)",
    csv: "Scores (CSV)",
    tex: "Scores (LaTeX)",
    txt: "Methods paragraph",
  },
};

function download({ name, bytes }: Questions["export"][1]) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

export function ExportMenu({ store }: { store: Store }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  async function save(format: string) {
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
      <Popover label={busy ? "Exporting…" : "Export"} class="xw-export" menu>
        {Object.entries(FORMATS).map(([contents, formats]) => (
          <fieldset key={contents} class="xw-menu-group">
            <legend>{contents}</legend>
            {Object.entries(formats).map(([format, label]) => (
              <button key={format} type="button" onClick={() => save(format)}>
                {label}
              </button>
            ))}
          </fieldset>
        ))}
      </Popover>
    </>
  );
}
