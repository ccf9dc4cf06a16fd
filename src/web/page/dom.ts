export type Child = Node | string | false | undefined;

type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

/** `h('span.tag', { title }, text)`. Strings become text nodes, so nothing that a program holds can become markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag as Tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && (value !== false || name.startsWith('aria-'))) element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

export function fill(element: Element, children: readonly Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** As `fill`, but the keyboard stays on the element that has the same `data-key` as the one that had it. */
export function refill(element: Element, children: readonly Child[]): void {
  const { activeElement } = document;
  const key = element.contains(activeElement) ? activeElement?.getAttribute('data-key') : undefined;
  fill(element, children);
  if (key) element.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function button(
  className: string,
  attributes: Attributes,
  act: (event: MouseEvent) => void,
  ...children: Child[]
): HTMLButtonElement {
  const element = h(`button.${className}`, { type: 'button', ...attributes }, ...children);
  element.onclick = act;
  return element;
}

/** For an action that a double click must not do twice. */
export function single(act: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) act();
  };
}

export function byId(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

export function heading(title: string, ...rest: Child[]): HTMLElement {
  return h('div.heading', {}, h('h2', {}, title), ...rest);
}

export function notice(text: string, className = ''): HTMLElement {
  return h(`p.notice.${className}`, {}, text);
}

/** Makes the buttons within one stop for Tab, with the arrow keys between them. */
export function rove(list: HTMLElement): void {
  const items = (): HTMLButtonElement[] => [...list.querySelectorAll<HTMLButtonElement>('button:enabled')];
  const settle = (): void => {
    const all = items();
    const chosen =
      all.find((item) => item === document.activeElement) ?? all.find((item) => item.ariaCurrent === 'true');
    for (const item of all) item.tabIndex = item === (chosen ?? all[0]) ? 0 : -1;
  };
  new MutationObserver(settle).observe(list, { childList: true });
  list.addEventListener('focusin', settle);
  list.onkeydown = (event): void => {
    const all = items();
    const at = all.indexOf(document.activeElement as HTMLButtonElement);
    const moves: Record<string, number> = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1 };
    const next = all[{ ...moves, Home: 0, End: all.length - 1 }[event.key] ?? -1];
    next?.focus();
    if (next) event.preventDefault();
  };
}

/** Buttons of which one is pressed. */
export function choice<Value extends string>(
  label: string,
  options: readonly (readonly [Value, string])[],
  current: Value,
  choose: (value: Value) => void,
): HTMLElement {
  const buttons = options.map(([value, text]) =>
    button('', { 'aria-pressed': value === current, 'data-key': value }, () => choose(value), text),
  );
  return h('div.choice', { role: 'group', 'aria-label': label }, ...buttons);
}
