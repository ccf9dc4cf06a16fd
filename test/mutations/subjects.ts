// Each subject is set up once, and then tries one mutation for each seed. It may throw a `UserError`, and nothing else.
// An attempt counts as taken only if something was read from its input.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { CodeObject } from '../../dist/binary/code-object.js';
import { ElfFile } from '../../dist/binary/elf.js';
import { Source } from '../../dist/binary/source.js';
import { completeLine } from '../../dist/commands/completion.js';
import { temporaryFolder } from '../../dist/common/temporary.js';
import { UserError } from '../../dist/common/user-error.js';
import { startDevice } from '../../dist/gpu/contract.js';
import { decode } from '../../dist/isa/decode.js';
import { disassemble } from '../../dist/isa/disassemble.js';
import { TARGETS } from '../../dist/isa/targets.js';
import { loadCode, unloadCode } from '../../dist/runtime/loader.js';
import { byteLength, npyHeader } from '../../dist/runtime/lone/npy.js';
import { prepareProgram } from '../../dist/runtime/program.js';
import { codeObjectsFor, targetOfFile } from '../../dist/runtime/target-choice.js';
import { parseRecord } from '../../dist/session/host/mi.js';
import { readSymbols } from '../../dist/source/symbols/index.js';
import { fromRoot } from '../support/paths.ts';
import { buildKernel } from '../support/toolchain.ts';
import { program } from '../values/programs.ts';
import { mutateBytes, mutateJson, mutateText } from './mutate.ts';
import { dapRequests, miCommands } from './protocols.ts';
import { openSession, stoppedIn } from './stopped.ts';

export function passUserError(error) {
  if (!(error instanceof UserError)) throw error;
}

function refuseUnless(isRead) {
  if (!isRead) throw new UserError('Nothing was read.');
}

/** Tries every line, and refuses unless most of them are answered. */
async function askAll(execute, lines, note) {
  let refusals = 0;
  for (const line of lines) {
    await execute(note(line)).catch((error) => {
      passUserError(error);
      refusals++;
    });
  }
  refuseUnless(refusals < lines.length / 2);
}

const linesOf = (path) =>
  readFileSync(fromRoot(path), 'utf8')
    .split('\n')
    .filter((line) => /^[^#]/.test(line));

function sectionsOf(bytes, pattern) {
  return new ElfFile(Source.fromBytes(bytes, '')).sections.filter(({ name, size }) => pattern.test(name) && size > 0);
}

function tablesOf(bytes) {
  const sectionTable = { offset: Number(bytes.readBigUInt64LE(40)), size: 64 * bytes.readUInt16LE(60) };
  return [{ offset: 0, size: 64 }, { offset: 64, size: 56 * bytes.readUInt16LE(56) }, sectionTable];
}

/** A file is not rewritten in place, as an earlier attempt may still have it open. */
function scratchFile(folder, name, bytes) {
  const path = join(folder, name);
  rmSync(path, { force: true });
  writeFileSync(path, bytes, { mode: 0o755 });
  return path;
}

const LAUNCH = { kernel: 'arms', grid: '1', block: '32', arg: ['int[32]=iota', 'int[32]'] };
const arms = () => buildKernel('test/debugger/programs/arms.cl');

/** ELF, metadata and descriptors, from the file to the device's memory. */
async function codeObjects() {
  const original = readFileSync(await arms());
  const parts = [...tablesOf(original), ...sectionsOf(original, /^\.(?!text)/)];
  const device = await startDevice({ target: TARGETS[0], jobs: 1, tracksLanes: false });
  const folder = temporaryFolder();
  return async (random) => {
    const bytes = mutateBytes(random, original, parts);
    const cut = random.chance(0.03) ? bytes.subarray(0, random.below(bytes.length)) : bytes;
    const { launch } = await prepareProgram(scratchFile(folder, 'kernel.co', cut), LAUNCH);
    unloadCode(
      device,
      loadCode(device, launch.codeObject, '', () => undefined),
    );
    const symbols = readSymbols(launch.codeObject);
    const starts = symbols.functionSites('arms').map(({ address }) => symbols.readImage(address, 16));
    symbols.complete('', 'function');
    refuseUnless(starts.some(Boolean));
  };
}

/** A host program, with its bundle. The bundle's own header is the first page. */
async function executables() {
  const original = readFileSync(await program('values'));
  const [bundle] = sectionsOf(original, /^\.hip_fatbin/);
  const inner = original.indexOf('\x7fELF', bundle.offset, 'latin1');
  const parts = [
    tablesOf(original)[2],
    { offset: bundle.offset, size: 200 },
    ...tablesOf(original.subarray(inner)).map(({ offset, size }) => ({ offset: inner + offset, size })),
  ];
  const folder = temporaryFolder();
  return async (random) => {
    const path = scratchFile(folder, 'program', mutateBytes(random, original, parts));
    const target = targetOfFile(path, undefined);
    const files = (target ? codeObjectsFor(path, target) : []).flatMap((code) => readSymbols(code).sourceFiles());
    refuseUnless(files.length > 0);
  };
}

/** These need no debug info, so they have to work whatever state it is in. */
const ALWAYS = ['backtrace', 'frame', 'info lanes 0-1', 'x/2i $pc', 'print $pc', 'info registers exec', 'info locals'];

function debugInfo(scene, asked) {
  return async () => {
    const { context, interpreter, execute } = await stoppedIn(scene);
    let code = context.inferior.client.loadedCode.find(({ isInternal }) => !isInternal);
    const original = code.codeObject.source.read();
    const sections = sectionsOf(original, /^\.debug_/);
    const { die } = context.focusedFrame().function;
    const info = sections.find(({ name }) => name === '.debug_info');
    // Most entries are of HIP's headers, and are never read.
    const near = { offset: info.offset + Math.max(die.offset - 1500, 0), size: Math.min(3000, info.size - die.offset) };
    const { position } = context.focusedFrame();
    const place = `${position.file.path.split('/').at(-1)}:${position.line}`;
    const general = [
      'bt full',
      'list',
      'info line',
      'info source',
      'info frame',
      'disassemble /s $pc,+64',
      'info lanes',
    ];
    const commands = [
      ...general,
      `info line ${place}`,
      `info scope ${place}`,
      'info types a',
      'info functions a',
      ...asked(),
    ];
    return async (random, note) => {
      const bytes = mutateBytes(random, original, [...sections, info, info, near, near, near]);
      context.inferior.code.remove(code);
      code = { ...code, codeObject: new CodeObject(Source.fromBytes(bytes, 'mutant')) };
      context.inferior.code.add(code);
      for (const line of [...ALWAYS, 'info symbol $pc']) {
        note(line);
        await execute(line).catch((error) => assert.fail(`it needs no debug info, but says: ${error.stack}`));
      }
      await completeLine(interpreter, note('print a'));
      await askAll(
        execute,
        Array.from({ length: 12 }, () => random.pick(commands)),
        note,
      );
      refuseUnless((await execute(note('frame'))).includes(place));
    };
  };
}

/** The command's name stays, so that nothing becomes `shell` or `quit`. */
function commandLines(scene, samples) {
  return async () => {
    const { interpreter, execute } = await stoppedIn(scene);
    const parts = samples().map((line) => /^(info \w+|set print \w+|\w+)(.*)/.exec(line).slice(1));
    const all = parts.map(([, rest]) => rest.trim());
    return async (random, note) => {
      const [name, rest] = random.pick(parts);
      const line = note(`${name} ${mutateText(random, random.chance(0.5) ? all : [rest.trim()])}`);
      if (random.chance(0.1)) await completeLine(interpreter, line);
      else await execute(line);
    };
  };
}

const EXAMINING = [
  ...['x/4xw &grid', 'x/3i $pc', 'x/s text', 'printf "%d %5.2f %s\\n", natural, third, text', 'lanes/x $_lane + 1'],
  ...['list 10,20', 'list values.hip:30', 'info line *$pc', 'disassemble /r $pc,+16', 'info registers v0 s1', 'lane 1'],
  ...[
    'info threads 1-3',
    'info lanes -all 0-3',
    'frame 0',
    'bt -2',
    'info symbol $pc',
    'find /w &grid, +24, 2',
    'focus 0 1',
  ],
  ...[
    'info functions ^a.*b',
    'help info line',
    'echo a\\n',
    'output/c 65',
    'p -pretty -elements 4 -- packet',
    'p $v0[3]',
  ],
];

/** Real code with a few bits changed, on every target. */
async function instructions() {
  const paths = [
    await program('values'),
    await program('objects', 'gfx942'),
    await buildKernel('test/binary/pointers.cl', { target: 'gfx1100' }),
  ];
  const texts = paths.map((path) => codeObjectsFor(path, targetOfFile(path, undefined))[0].elf.sectionData('.text'));
  return (random) => {
    const text = random.pick(texts);
    const start = 4 * random.below(text.length / 4 - 1);
    const bytes = mutateBytes(random, text.subarray(start, start + 1 + random.below(96)));
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let decoded = 0;
    for (const target of TARGETS) {
      for (let at = 0; at < bytes.length; at += 4) {
        const instruction = decode(target, random.pick([target.defaultWaveSize, 64]), view, at);
        if (!instruction) continue;
        assert.ok(at + instruction.size <= bytes.length && !/undefined|NaN/.test(disassemble(instruction)));
        decoded++;
      }
    }
    refuseUnless(decoded > 0);
  };
}

/** What a real gdb says over MI. */
async function gdbRecords() {
  const input =
    '-break-insert main\n-break-commands 1 "echo é"\n-break-list\n-symbol-info-functions --name main\n-oops\n';
  const { stdout } = spawnSync('gdb', ['-nx', '-i=mi3', await program('values')], { input, encoding: 'latin1' });
  const records = stdout.split('\n').filter((line) => /^[~^=*&]/.test(line));
  assert.ok(records.some((line) => line.startsWith('^done,bkpt')));
  return (random, note) => refuseUnless(parseRecord(note(mutateText(random, records))));
}

/** The options of a lone kernel, and the files that they name. */
async function launchOptions() {
  const [path, folder] = [await arms(), temporaryFolder()];
  const npy = Buffer.concat([npyHeader({ type: { kind: 'i', size: 4 }, shape: [4, 8] }), Buffer.alloc(128)]);
  const npyParts = [
    { offset: 0, size: 80 },
    { offset: npy.length - 128, size: 128 },
  ];
  const samples = ['int[32]=iota', 'uint[2]=1,0x7f', 'float[2]={1.5, -2}', 'local[16]', '4,2,1', 'ns::arms<int>'];
  const fitting = { arg: samples.slice(0, 3), grid: ['4,2,1', '2'], block: ['4,2,1', '2'] };
  return async (random, note) => {
    const name = random.pick(['arg', 'arg', 'file', 'file', 'grid', 'block', 'kernel', 'gpu']);
    const mutant = mutateText(random, (random.chance(0.7) && fitting[name]) || samples);
    const text = note(mutant.replaceAll('\0', '').replace(/^\s*@/, ''));
    const file = () => `@${scratchFile(folder, 'in.npy', mutateBytes(random, npy, npyParts))}`;
    const changed =
      name === 'arg' || name === 'file' ? { arg: [name === 'arg' ? text : file(), 'int[1]'] } : { [name]: text };
    for (const { argument } of (await prepareProgram(path, { ...LAUNCH, ...changed })).launch.args) {
      const size = byteLength(argument.layout);
      if (size < 1 << 20) argument.fill(Buffer.alloc(size), 0);
    }
  };
}

/** The checksum is made anew, as any damage would end there. */
function cores() {
  const original = readFileSync(fromRoot('test/cores/version-1.core'));
  const indexOffset = Number(original.readBigUInt64LE(24));
  const index = JSON.parse(inflateRawSync(original.subarray(indexOffset)).toString());
  const transcript = readFileSync(fromRoot('test/cores/sample.transcript'), 'utf8');
  const asked = transcript.match(/(?<=^\(wavebreak\) )(?!core-file).*/gm);
  const { execute } = openSession();
  const folder = temporaryFolder();
  const others = ['info agents', 'info queues', 'info registers', 'info lanes -all', 'thread apply all bt full'];
  return async (random, note) => {
    const bytes = random.chance(0.1)
      ? mutateBytes(random, original, [{ offset: 72, size: original.length - 72 }])
      : Buffer.concat([original.subarray(0, indexOffset), deflateRawSync(JSON.stringify(mutateJson(random, index)))]);
    bytes.writeBigUInt64LE(BigInt(bytes.length), 32);
    createHash('sha256').update(bytes.subarray(72)).update(bytes.subarray(0, 40)).digest().copy(bytes, 40);
    await execute(note(`core-file ${scratchFile(folder, 'core', bytes)}`));
    await askAll(execute, [...asked, ...others, `gcore ${folder}/copy`], note);
  };
}

const values = () => linesOf('test/values/values.txt').filter((line) => /^(p|ptype|whatis|output|x)\b/.test(line));
const objects = () => linesOf('test/values/objects.txt').filter((line) => /^(p|ptype|whatis)\b/.test(line));
const callingNothing = (lines) => () => lines().filter((line) => !/[\w\])]\(|=|\+\+|--/.test(line));

export const SUBJECTS = {
  'code objects': codeObjects,
  executables,
  instructions,
  'gdb records': gdbRecords,
  'launch options': launchOptions,
  cores,
  'MI commands': miCommands,
  'DAP requests': dapRequests,
  expressions: commandLines('values', () => [...values(), ...EXAMINING, ...EXAMINING]),
  'C++ expressions': commandLines('objects', objects),
  'debug info': debugInfo('values', callingNothing(values)),
  'C++ debug info': debugInfo(
    'objects',
    callingNothing(() => objects().filter((line) => !/ [-+*<>] |\[/.test(line))),
  ),
  'optimized debug info': debugInfo('optimized', () => []),
};
