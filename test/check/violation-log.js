// Loaded into wavebreak with --import. It writes every violation that the instrument sees, and not only the first at each
// site, to the file VIOLATION_LOG. With WITHOUT_SHORTCUTS set, JavaScript makes all of the checks.
import { appendFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isMainThread } from 'node:worker_threads';

if (!isMainThread) {
  const folder = join(dirname(realpathSync(process.env.WAVEBREAK_MAIN)), '../check/instrument');
  const { Diagnostics } = await import(join(folder, 'diagnostics.js'));
  const { AccessProbes } = await import(join(folder, 'access-probes.js'));
  const { add, settle } = Diagnostics.prototype;
  const { laneAccess } = AccessProbes.prototype;
  const lines = [];
  let probes = 0;

  const actor = (who) => who && `${who.dispatchId}:${who.groupId}:${who.indexInGroup}:${who.lane}@${who.stack}`;
  const observed = (seen) => seen && `${actor(seen.actor)} ${Object.values(seen.access ?? {})}`;

  Diagnostics.prototype.add = function (key, count, describe) {
    if (!this.muted) {
      const { violation, classify } = describe();
      const { kind, use, other, origin, absent, absentIs } = violation;
      const parts = [kind, use, absentIs, count, observed(violation), observed(other ?? origin), actor(absent)];
      lines.push(`${[...parts, ...Object.values(classify(true))].filter((part) => part !== undefined).join(' ')}\n`);
    }
    add.call(this, key, count, describe);
  };
  Diagnostics.prototype.settle = function () {
    appendFileSync(process.env.VIOLATION_LOG, `${lines.splice(0).join('')}probes ${probes}\n`);
    settle.call(this);
  };
  AccessProbes.prototype.laneAccess = function (...values) {
    probes++;
    return laneAccess.apply(this, values);
  };

  if (process.env.WITHOUT_SHORTCUTS) {
    const { Shortcuts } = await import(join(folder, 'shortcuts/shortcuts.js'));
    for (const method of ['forAccess', 'forBarrier', 'forShuffle', 'forEnd'])
      Shortcuts.prototype[method] = () => undefined;
  }
}
