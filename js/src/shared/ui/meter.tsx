/** A small bar for a share from 0 to 1, in the colour of `--xw-accent`. NaN leaves it empty. */
export function Meter({ share }: { share: number }) {
  // A background needs no layout when it changes, as a box inside would.
  const backgroundSize = `${Math.round(100 * Math.max(0, Math.min(1, share || 0)))}% 100%`;
  return <span class="xw-meter" style={{ backgroundSize }} />;
}
