/** Which lanes stand at each line of a file. */
import type { Activity, LaneGroup, State, Wave } from '../protocol.js';
import { takeThread } from './api.js';
import { button } from './dom.js';
import { lanesOf } from './geometry.js';
import { ACTIVITIES, counted, rangesText } from './words.js';

interface Crowd {
  readonly line: number;
  readonly activity: Activity;
  readonly isOwn: boolean;
  readonly members: { readonly wave: Wave; readonly group: LaneGroup }[];
}

/** The lanes of the wave in focus are named, and those of the other waves counted. A click moves the focus there. */
export function marksOf({ waves, places, focus }: State, path: string): { line: number; mark: HTMLElement }[] {
  const crowds = new Map<string, Crowd>();
  for (const wave of waves) {
    for (const group of wave.groups) {
      const place = places[group.place ?? -1];
      if (place?.path !== path) continue;
      const isOwn = wave.thread === focus?.thread;
      const key = `${place.line} ${group.activity} ${isOwn}`;
      const crowd = crowds.get(key) ?? { line: place.line, activity: group.activity, isOwn, members: [] };
      crowds.set(key, crowd);
      crowd.members.push({ wave, group });
    }
  }
  return [...crowds]
    .sort(([, a], [, b]) => Number(b.isOwn) - Number(a.isOwn))
    .map(([key, crowd]) => ({ line: crowd.line, mark: markOf(crowd, key) }));
}

/** More ranges than fit in this many characters are counted too. */
const MAX_LABEL = 16;

function markOf({ activity, isOwn, members }: Crowd, key: string): HTMLElement {
  const lanes = members.flatMap(({ group }) => lanesOf(group));
  const waveCount = new Set(members.map(({ wave }) => wave)).size;
  const ranges = isOwn ? `lane${lanes.length === 1 ? '' : 's'} ${rangesText(lanes.toSorted((a, b) => a - b))}` : '';
  const whole = isOwn ? ranges : `${counted(lanes.length, 'lane')} of ${counted(waveCount, 'wave')}`;
  const label = !isOwn
    ? counted(waveCount, 'wave')
    : ranges.length > MAX_LABEL
      ? counted(lanes.length, 'lane')
      : ranges;
  const title = `${whole}, ${ACTIVITIES[activity]}`;
  const act = (): void => takeThread(members[0].wave.thread, lanes[0]);
  return button(`mark.${activity}.${isOwn ? 'own' : ''}`, { title, 'aria-label': title, 'data-key': key }, act, label);
}
