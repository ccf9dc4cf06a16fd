import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import * as hsa from '../../dist/runtime/hsa.js';
import { buildStandIn } from '../../dist/runtime/stand-in.js';
import { wavebreak } from '../support/cli.ts';
import { compile, NEWER_ROCM } from '../support/toolchain.ts';
import { buildModule } from './builds.ts';

function exportsOf(library) {
  const listing = execFileSync('nm', ['--dynamic', '--defined-only', library], { encoding: 'utf8' });
  return listing.match(/\bhsa_\w+@@\w+/g);
}

it("exports all that AMD's library does, under the same version", async () => {
  const ours = exportsOf(join(await buildStandIn(), 'libhsa-runtime64.so.1'));
  const theirs = exportsOf(join(NEWER_ROCM, 'lib/libhsa-runtime64.so.1'));
  assert.ok(theirs.length > 200);
  assert.deepEqual(
    theirs.filter((name) => !ours.includes(name)),
    [],
  );
});

it("has the numbers of AMD's headers", () => {
  const headers = ['hsa.h', 'hsa_ext_amd.h', 'hsa_ext_image.h']
    .map((name) => readFileSync(join(NEWER_ROCM, 'include/hsa', name), 'utf8'))
    .join('');
  const prefixes = {
    Status: 'STATUS_(ERROR_)?',
    SystemInfo: 'SYSTEM_INFO_',
    AgentInfo: 'AGENT_INFO_',
    IsaInfo: 'ISA_INFO_',
    PoolInfo: '(MEMORY_POOL|REGION)_INFO_',
    PoolAccessInfo: 'AGENT_MEMORY_POOL_INFO_',
    PoolFlag: 'MEMORY_POOL_GLOBAL_FLAG_',
    ExecutableInfo: 'EXECUTABLE_INFO_',
    SymbolInfo: 'EXECUTABLE_SYMBOL_INFO_',
    PointerType: 'POINTER_TYPE_',
    Extension: 'EXTENSION_',
    SvmAttribute: 'SVM_ATTRIB_',
    SvmGrain: 'SVM_GLOBAL_FLAG_',
  };
  const unconfirmed = Object.entries(hsa).flatMap(([table, numbers]) =>
    Object.keys(numbers).filter((name) => {
      const definitions = headers.matchAll(
        new RegExp(`HSA_(AMD_|EXT_)?${prefixes[table]}${name} *= *(?<value>\\w+)`, 'g'),
      );
      return ![...definitions].some(({ groups }) => Number(groups.value) === numbers[name]);
    }),
  );
  // These came with ROCm 7.
  assert.deepEqual(unconfirmed, [
    'SCRATCH_LIMIT_MAX',
    'SCRATCH_LIMIT_CURRENT',
    'PM4_EMULATION',
    'HAS_EXPERT_SCHED_MODE',
    'RESERVED_ADDR',
    'HSA_VMEM',
  ]);
});

it('serves a plain HSA client, and names a function that it lacks', async () => {
  const client = await compile('cc', ['-pthread', '-lhsa-runtime64'], 'test/runtime/hsa-client.c');
  const { status, stdout, stderr } = await wavebreak(['run', '--gpu', 'gfx1201', client]);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: 'gfx1201\n' }, stderr);
  assert.match(stderr, /^wavebreak: the source of a copy, 16 bytes at 0x\w+, is not all valid memory\n/);
  assert.match(stderr, /\nwavebreak: hsa_amd_interop_unmap_buffer is not supported\n$/);
});

it("answers as AMD's headers say, to wrong arguments too", async () => {
  const client = await compile('cc', ['-lhsa-runtime64'], 'test/runtime/hsa-contract.c');
  const modules = [await buildModule('gfx906'), 'scale.kd', await buildModule('gfx1030')];
  const { status, stdout, stderr } = await wavebreak(['run', '--gpus', '2', client, ...modules]);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: 'done\n' }, stderr);
  assert.match(stderr, /^wavebreak: .* was built for gfx1030, but the device is gfx906.*\n$/);
});

it('waits for a process that is left in the background, and does not name its proxy', async () => {
  // A process counts as a user of the GPU if it has HIP's library, and the proxy shares the program's libraries.
  const libraries = ['-Wl,--no-as-needed', '-lamdhip64', '-lhsa-runtime64'];
  const client = await compile('cc', libraries, 'test/runtime/registers-memory.c');
  const { status, stdout, stderr } = await wavebreak(['run', 'sh', '-c', '("$0" &) | head -n 1', client]);
  assert.equal(status, 0, stderr);
  assert.match(stderr, new RegExp(`Waiting for process ${stdout.trim()} \\([^)]*\\), which it left using the GPU\\n$`));
});
