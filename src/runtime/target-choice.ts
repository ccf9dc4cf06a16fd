/** Which device a program gets, and which of its code runs there. */
import { basename } from 'node:path';
import { CodeObject } from '../binary/code-object.js';
import { findBundles } from '../binary/offload.js';
import { formatTargetId, type TargetId } from '../binary/processors.js';
import { Source } from '../binary/source.js';
import { findTarget, runsCodeFor, TARGETS, type Target } from '../isa/targets.js';
import { errors } from './errors.js';

/** A program that says nothing of its target gets this one, which every HIP release knows. */
export const DEFAULT_TARGET: Target = TARGETS[0];

/** Triton compiles for whatever device it finds, and most of its users on AMD have this one. */
const TRITON_TARGET = 'gfx942';

export function defaultTargetFor(libraries: readonly string[]): Target {
  return libraries.some((path) => basename(path) === 'libtriton.so') ? namedTarget(TRITON_TARGET) : DEFAULT_TARGET;
}

/** Takes what `--offload-arch` does, such as `gfx90a:xnack+`. */
export function namedTarget(name: string): Target {
  const [processor, ...features] = name.toLowerCase().split(':');
  const chip = findTarget(processor);
  if (!chip) throw errors.unknownGpu(name);
  const target = withFeaturesOf({ processor, features }, chip);
  const unknown = features.find(
    (feature) => !/^\w+[+-]$/.test(feature) || !target.idSuffix.split(':').includes(feature),
  );
  if (unknown !== undefined) throw errors.unknownFeature(processor, unknown);
  return target;
}

export function runsOn(built: TargetId, target: Target): boolean {
  return runsCodeFor(built.processor, target) && built.features.every((feature) => target.idSuffix.includes(feature));
}

/** The device executes the same either way, so it takes on the `xnack` and `sramecc` that the code insists on. */
function withFeaturesOf(built: TargetId, target: Target): Target {
  const setting = (feature: string, name: string): string =>
    built.features.find((own) => own.startsWith(name)) ?? feature;
  return { ...target, idSuffix: target.idSuffix.replace(/(\w+)[+-]/g, setting) };
}

/** What one file has code for. */
interface FileTargets {
  /** The devices that can run it, in the file's own order. */
  readonly devices: readonly Target[];
  /** The names of all its targets, supported or not. */
  readonly built: readonly string[];
}

/** A library may hold a thousand compressed bundles, so the first that suits stands for all. */
function targetsOf(path: string, wanted?: Target): FileTargets {
  const built = new Set<string>();
  for (const bundle of findBundles(Source.fromFile(path))) {
    for (const code of bundle) built.add(formatTargetId(code.target));
    const devices = bundle.flatMap(({ target }) => {
      const chip = (wanted ? [wanted] : TARGETS).find((each) => runsCodeFor(target.processor, each));
      if (!chip) return [];
      return bundle.some((code) => runsOn(code.target, chip)) ? chip : withFeaturesOf(target, chip);
    });
    if (devices.length > 0) return { devices, built: [...built] };
  }
  return { devices: [], built: [...built] };
}

function requireDevices({ devices, built }: FileTargets, name: string, wanted?: Target): readonly Target[] {
  if (devices.length > 0 || built.length === 0) return devices;
  throw wanted ? errors.noCodeForGpu(name, wanted.name, built) : errors.noSupportedCode(name, built);
}

/** The file's first supported target, or the `wanted` one. Undefined if it has no device code. */
export function targetOfFile(path: string, wanted?: Target, shownAs = path): Target | undefined {
  return requireDevices(targetsOf(path, wanted), shownAs, wanted)[0];
}

/**
 * The device that runs the executable's own code, if it has any, and that of as many libraries as possible. A library
 * that it cannot run may never be used. Undefined if no file has code that suits.
 */
export function targetOfProcess([executable, ...libraries]: readonly string[], wanted?: Target): Target | undefined {
  const own = executable === undefined ? [] : requireDevices(targetsOf(executable, wanted), executable, wanted);
  if (own.length === 1) return own[0];
  const others = libraries.map((path) => targetsOf(path, wanted).devices);
  const librariesOn = ({ name }: Target): number =>
    others.filter((devices) => devices.some((each) => each.name === name)).length;
  return (own.length > 0 ? own : others.flat()).toSorted((a, b) => librariesOn(b) - librariesOn(a))[0];
}

/** The device as `HSA_XNACK=1` makes it. Undefined if its chip has no such mode, or a file's code insists on `xnack-`. */
export function withXnack(target: Target, paths: readonly string[]): Target | undefined {
  if (target.idSuffix.includes('xnack+')) return target;
  const changed = withFeaturesOf({ processor: target.name, features: ['xnack+'] }, target);
  const devices = [changed, ...paths.flatMap((path) => targetsOf(path, changed).devices)];
  return devices.every(({ idSuffix }) => idSuffix.includes('xnack+')) ? changed : undefined;
}

/** The files that have device code, but none for the device, each with the targets that it has. */
export function filesWithoutCodeFor(target: Target, paths: readonly string[]): [string, readonly string[]][] {
  return paths.flatMap((path): [string, readonly string[]][] => {
    const { devices, built } = targetsOf(path, target);
    return devices.length === 0 && built.length > 0 ? [[path, built]] : [];
  });
}

export function codeObjectsFor(path: string, target: Target): CodeObject[] {
  return Array.from(findBundles(Source.fromFile(path)), (bundle) => bundle.find((code) => runsOn(code.target, target)))
    .filter((code) => code !== undefined)
    .map((code) => new CodeObject(code.source));
}

export function hasHip(release: string, libraries: readonly string[]): boolean {
  return libraries.some((path) => basename(path).startsWith(`libamdhip64.so.${release}.`));
}

export function checkRuntimeKnows(target: Target, libraries: readonly string[]): void {
  const release = target.unknownToHip.find((each) => hasHip(each, libraries));
  if (release) throw errors.runtimeTooOld(release, target.name);
}
