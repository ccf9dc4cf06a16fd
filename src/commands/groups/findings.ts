import type { Command } from '../command.js';

export const FINDING_COMMANDS: readonly Command[] = [
  {
    name: 'info findings',
    category: 'status',
    summary: 'Show all that the checks have found in the latest run. See "set check".',
    run({ service, out }): void {
      const { inferior } = service.selection;
      const findings = inferior.findings();
      for (const { text, id } of findings) out.line(`${text}\n  Its id is ${id}.`);
      if (!inferior.isChecked) out.line('Nothing has been checked. Type "set check on", and then "run".');
      else if (findings.length === 0) out.line('No findings.');
    },
  },
];
