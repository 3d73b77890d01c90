import type { WidgetHost } from "../host/host";

interface PresentProps {
  host: Pick<WidgetHost<{ presenting: boolean }>, "setTrait">;
  presenting: boolean;
}

export function PresentButton({ host, presenting }: PresentProps) {
  return (
    <button
      type="button"
      class="xw-button"
      aria-pressed={presenting}
      title="Large type and thick lines, for a projector"
      onClick={() => host.setTrait("presenting", !presenting)}
    >
      Present
    </button>
  );
}
