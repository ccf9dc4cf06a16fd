/**
 * Shares the wave slots with the wavebreaks that descend from this one. The outermost has the page of counts, and gives
 * an account to each that connects. When the connection closes, however that comes about, the account is cleared.
 */

import { once } from 'node:events';
import { openSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { lazy } from '../common/collections.js';
import { temporaryFolder } from '../common/temporary.js';
import { loadSlotAccounts } from '../gpu/contract.js';
import type { DeviceSettings } from './contract.js';

const SOCKET = 'WAVEBREAK_SLOTS';

/** The outer wavebreak answers at once unless it is suspended. */
const ANSWER_MILLISECONDS = 5000;

/** Returns the path of the socket. */
const offerAccounts = lazy(async (): Promise<string> => {
  const { clearSlotAccount, SLOT_ACCOUNTS, slotFile } = await loadSlotAccounts();
  // Account 0 is ours. If there are too few of the others, they are shared, and cleared when the last user has left.
  const users = Array.from({ length: SLOT_ACCOUNTS }, (_, account) => (account === 0 ? Infinity : 0));
  const server = createServer((socket) => {
    const account = users.indexOf(Math.min(...users));
    users[account]++;
    socket.on('error', () => {}).on('close', () => --users[account] === 0 && clearSlotAccount(account));
    socket.resume().unref().write(`${process.pid} ${slotFile()} ${account}\n`);
  });
  const path = join(temporaryFolder(), 'slots');
  await once(server.listen(path).unref(), 'listening');
  return path;
});

/** Returns the path of the outer socket. It is undefined if there is none, or its wavebreak has gone. */
const openAccount = lazy(async (): Promise<string | undefined> => {
  const path = process.env[SOCKET];
  if (!path) return undefined;
  const socket = connect(path).on('error', () => {});
  try {
    const [answer] = await once(socket, 'data', { signal: AbortSignal.timeout(ANSWER_MILLISECONDS) });
    const [pid, fd, account] = String(answer).split(' ').map(Number);
    const { useSlotAccount } = await loadSlotAccounts();
    useSlotAccount(openSync(`/proc/${pid}/fd/${fd}`, 'r+'), account);
    socket.unref();
    return path;
  } catch {
    socket.destroy();
    return undefined;
  }
});

/** Returns whether there is an outer wavebreak to share with. A seed's schedule must not depend on its other programs. */
export async function joinOuterSlots({ seed }: DeviceSettings): Promise<boolean> {
  return seed === undefined && (await openAccount()) !== undefined;
}

/** Call this before a device starts. Returns the variables that lead a program's descendants to the same slots. */
export async function shareWaveSlots(settings: DeviceSettings): Promise<Record<string, string>> {
  const outer = (await joinOuterSlots(settings)) ? await openAccount() : undefined;
  return { [SOCKET]: outer ?? (await offerAccounts()) };
}
