/** Which device a program gets, and which of its code runs there. */
import { basename } from 'node:path';
import { CodeObject } from '../binary/code-object.js';
import { type EmbeddedCode, findBundles } from '../binary/offload.js';
import { formatTargetId, type TargetId } from '../binary/processors.js';
import { Source } from '../binary/source.js';
import { findTarget, runsCodeFor, TARGETS, type Target } from '../isa/targets.js';
import { errors } from './errors.js';

/** A program that says nothing of its target gets this one, which every HIP release knows. */
export const DEFAULT_TARGET: Target = TARGETS[0];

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

function targetFor(bundle: readonly EmbeddedCode[], choices: readonly Target[]): Target | undefined {
  for (const { target: built } of bundle) {
    const chip = choices.find((target) => runsCodeFor(built.processor, target));
    if (chip) return bundle.some((code) => runsOn(code.target, chip)) ? chip : withFeaturesOf(built, chip);
  }
  return undefined;
}

/**
 * The first supported target, or the `wanted` one, in the first of the files that has device code. Undefined if none
 * has any.
 */
export function targetOfFiles(paths: Iterable<string>, wanted?: Target, shownAs?: string): Target | undefined {
  for (const path of paths) {
    const found = new Set<string>();
    for (const bundle of findBundles(Source.fromFile(path))) {
      const target = targetFor(bundle, wanted ? [wanted] : TARGETS);
      if (target) return target;
      for (const code of bundle) found.add(formatTargetId(code.target));
    }
    if (found.size === 0) continue;
    const name = shownAs ?? path;
    throw wanted ? errors.noCodeForGpu(name, wanted.name, [...found]) : errors.noSupportedCode(name, [...found]);
  }
  return undefined;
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
  if (!target.isKnownToHip52 && hasHip('5.2', libraries)) throw errors.runtimeTooOld(target.name);
}
