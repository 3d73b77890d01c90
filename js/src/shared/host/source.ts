type Stop = (() => void) | undefined;

/** What each widget's bundle exports. */
export type Factory = () => {
  initialize(context: { model: object }): Stop;
  render(context: { model: object; el: HTMLElement }): Stop;
};

/** Run a bundle from its text. */
export async function importSource(source: string): Promise<Factory> {
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  try {
    return (await import(address)).default;
  } finally {
    URL.revokeObjectURL(address);
  }
}
