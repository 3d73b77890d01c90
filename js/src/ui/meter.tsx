/** A small bar for a share from 0 to 1, in the colour of `--xw-accent`. NaN leaves it empty. */
export function Meter({ share }: { share: number }) {
  return (
    <span class="xw-meter">
      <span style={{ width: `${Math.round(100 * Math.min(1, share || 0))}%` }} />
    </span>
  );
}
