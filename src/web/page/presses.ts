/** A click is lost if its button is replaced between the press and the release, so redrawing waits for the release. */

const CLICKABLE = 'button, .tile, .gutter';

let released: Promise<void> = Promise.resolve();

/** Resolves once no button is held down, and the click of the last one has been handled. */
export function atRest(): Promise<void> {
  return released;
}

export function watchPresses(): void {
  const hold = ({ target }: Event, ends: readonly string[]): void => {
    if (!(target as Element).closest?.(CLICKABLE)) return;
    const listening = new AbortController();
    released = new Promise((resolve) => {
      const release = (): void => {
        listening.abort();
        setTimeout(resolve);
      };
      for (const end of ends) addEventListener(end, release, { signal: listening.signal });
    });
  };
  addEventListener('pointerdown', (event) => event.button === 0 && hold(event, ['pointerup', 'pointercancel', 'blur']));
  addEventListener('keydown', (event) => event.key === ' ' && hold(event, ['keyup', 'blur']));
}
