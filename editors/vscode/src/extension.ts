/** Starts `wavebreak dap`, and adds two ways to move the focus, which the protocol has no words for. */
import * as vscode from 'vscode';

const TYPE = 'wavebreak';

/** A row of `info lanes`: the mark of the focus, the lane, its state, its work-item, and where it is. */
const LANE_ROW = /^([* ]) (\d+) +([AI]) .*?\[([\d,]+)\] +(.*)$/gm;

/** The wave that the user has selected in the Call Stack view, as far as the adapter's requests tell. */
const selectedFrames = new WeakMap<vscode.DebugSession, number>();

async function runCommand(line: string): Promise<string> {
  const session = vscode.debug.activeDebugSession;
  if (session?.type !== TYPE) throw new Error('No wavebreak session is active.');
  const request = { expression: `-exec ${line}`, context: 'repl', frameId: selectedFrames.get(session) };
  return (await session.customRequest('evaluate', request)).result;
}

async function chooseLane(): Promise<void> {
  const items = Array.from(
    (await runCommand('info lanes')).matchAll(LANE_ROW),
    ([, mark, lane, state, item, place]) => ({
      lane,
      label: `${mark === '*' ? '$(arrow-right)' : '$(blank)'} Lane ${lane}`,
      description: `thread (${item}), ${state === 'A' ? 'active' : 'waiting'} ${/ (at \S+)$/.exec(place)?.[1] ?? ''}`,
    }),
  );
  const chosen = await vscode.window.showQuickPick(items, {
    placeHolder: 'The lane to follow',
    matchOnDescription: true,
  });
  if (chosen) await runCommand(`lane ${chosen.lane}`);
}

async function goToWorkItem(): Promise<void> {
  const text = await vscode.window.showInputBox({ prompt: 'blockIdx, then threadIdx', placeHolder: '2,1 7,3' });
  if (text) await runCommand(`focus ${text}`);
}

/** With no launch.json, F5 debugs the file that is open. */
function complete(
  folder: vscode.WorkspaceFolder | undefined,
  given: vscode.DebugConfiguration,
): vscode.DebugConfiguration {
  const program = vscode.window.activeTextEditor?.document.fileName;
  const configuration = given.type ? given : { type: TYPE, request: 'launch', name: 'Debug this file', program };
  return { cwd: folder?.uri.fsPath, ...configuration };
}

function startAdapter(): vscode.DebugAdapterDescriptor {
  return new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration(TYPE).get('path', 'wavebreak'), ['dap']);
}

function track(session: vscode.DebugSession): vscode.DebugAdapterTracker {
  return {
    onWillReceiveMessage: (message) => {
      if (message.command === 'scopes') selectedFrames.set(session, message.arguments.frameId);
    },
  };
}

export function activate({ subscriptions }: vscode.ExtensionContext): void {
  subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider(TYPE, { resolveDebugConfiguration: complete }),
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, { createDebugAdapterDescriptor: startAdapter }),
    vscode.debug.registerDebugAdapterTrackerFactory(TYPE, { createDebugAdapterTracker: track }),
    vscode.commands.registerCommand('wavebreak.chooseLane', chooseLane),
    vscode.commands.registerCommand('wavebreak.goToWorkItem', goToWorkItem),
  );
}
