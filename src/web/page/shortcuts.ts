import { button, byId, type Child, fill, h, heading } from './dom.js';

export interface Shortcut {
  /** As `KeyboardEvent.key` has it. */
  readonly key: string;
  readonly label: string;
  act(event: KeyboardEvent): void;
}

/** They work wherever no text is being typed. Escape leaves a text field. */
export function listenForKeys(shortcuts: readonly Shortcut[]): void {
  document.onkeydown = (event): void => {
    const target = event.target as HTMLElement;
    // AltGr, which some keyboards need for brackets, counts as Ctrl and Alt on Windows.
    const isChord = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState('AltGraph');
    if (event.defaultPrevented || isChord || target.closest('dialog')) return;
    if (target.matches('input, textarea, select')) {
      if (event.key === 'Escape') target.blur();
      return;
    }
    const shortcut = shortcuts.find(({ key }) => key === event.key);
    if (shortcut) event.preventDefault();
    shortcut?.act(event);
  };
}

export function showDialog(title: string, body: Child): void {
  const dialog = byId('dialog') as HTMLDialogElement;
  fill(dialog, [
    heading(
      title,
      button('quiet.end', {}, () => dialog.close(), 'Close'),
    ),
    body,
  ]);
  dialog.ariaLabel = title;
  dialog.onclick = ({ target }): void => {
    if (target === dialog) dialog.close();
  };
  dialog.showModal();
}

export function showKeys(shortcuts: readonly Shortcut[]): void {
  const keyText = (key: string): string => (/^[A-Z]$/.test(key) ? `Shift ${key}` : key.toUpperCase());
  const rows = [
    ...shortcuts.map(({ key, label }) => [keyText(key), label]),
    ['Arrows', 'Move within a panel'],
    ['Enter', 'Take the lane or element there'],
    ['Esc', 'Leave a text field'],
  ];
  showDialog('Keys', h('div.keys', {}, ...rows.map(([key, label]) => h('div', {}, h('kbd', {}, key), label))));
}
