/** Launches an OpenCL kernel several times on the first platform. launch.ts describes the command line. */
import { readFileSync, writeFileSync } from 'node:fs';
import koffi from 'koffi';

const DEVICE_TYPE_ALL = 0xffff_ffff;
const MEM_READ_WRITE = 1;

// The peers run clang inside these calls, and koffi's usual stack is too small for it.
koffi.config({ sync_stack_size: 16 << 20 });
const library = koffi.load('libOpenCL.so.1');

/** Every parameter of these functions is a pointer or an integer, and x86-64 passes both alike. */
function invoke(name: string, result: string, args: readonly unknown[]): number | bigint {
  const types = args.map((arg) => (typeof arg === 'string' ? 'str' : typeof arg === 'object' ? 'void *' : 'uint64'));
  return library.func(name, result, types)(...args);
}

function call(name: string, ...args: readonly unknown[]): void {
  const status = invoke(name, 'int', args);
  if (status !== 0) throw new Error(`${name} failed with status ${status}`);
}

function create(name: string, ...args: readonly unknown[]): bigint {
  const status = new Int32Array(1);
  const handle = invoke(name, 'uint64', [...args, status]);
  if (status[0] !== 0) throw new Error(`${name} failed with status ${status[0]}`);
  return BigInt(handle);
}

const [source, name, ...rest] = process.argv.slice(2);
const [repeats, gridX, gridY, blockX, blockY] = rest.map(Number);

const [platform, device] = [new BigUint64Array(1), new BigUint64Array(1)];
call('clGetPlatformIDs', 1, platform, null);
call('clGetDeviceIDs', platform[0], DEVICE_TYPE_ALL, 1, device, null);
const context = create('clCreateContext', null, 1, device, null, null);
const queue = create('clCreateCommandQueue', context, device[0], 0);
const text = Buffer.from(`${readFileSync(source, 'utf8')}\0`);
const program = create('clCreateProgramWithSource', context, 1, BigUint64Array.of(koffi.address(text)), null);
call('clBuildProgram', program, 1, device, '', null, null);
const kernel = create('clCreateKernel', program, name);

const buffers = rest.slice(5).flatMap((argument, index) => {
  if (!argument.startsWith('/')) {
    call('clSetKernelArg', kernel, index, 4, Uint32Array.of(Number.parseInt(argument, 16)));
    return [];
  }
  const bytes = readFileSync(argument);
  const handle = create('clCreateBuffer', context, MEM_READ_WRITE, bytes.length, null);
  call('clSetKernelArg', kernel, index, 8, BigUint64Array.of(handle));
  return [{ file: argument, bytes, handle }];
});

const globalSize = BigUint64Array.from([gridX * blockX, gridY * blockY], BigInt);
const localSize = BigUint64Array.from([blockX, blockY], BigInt);
for (let launch = 0; launch < repeats; launch++) {
  for (const { handle, bytes } of buffers) {
    call('clEnqueueWriteBuffer', queue, handle, 1, 0, bytes.length, bytes, 0, null, null);
  }
  const start = performance.now();
  call('clEnqueueNDRangeKernel', queue, kernel, 2, null, globalSize, localSize, 0, null, null);
  call('clFinish', queue);
  console.log(performance.now() - start);
}

const { file, bytes, handle } = buffers[buffers.length - 1];
call('clEnqueueReadBuffer', queue, handle, 1, 0, bytes.length, bytes, 0, null, null);
writeFileSync(file, bytes);
