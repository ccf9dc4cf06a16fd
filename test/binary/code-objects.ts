import { CodeObject } from '../../dist/binary/code-object.js';
import { findBundles } from '../../dist/binary/offload.js';
import { Source } from '../../dist/binary/source.js';

/** The code objects in a file that were built for one processor, such as `gfx906`. */
export function findCodeObjects(path: string, processor: string): CodeObject[] {
  return Array.from(findBundles(Source.fromFile(path)), (bundle) =>
    bundle.filter((code) => code.target.processor === processor).map((code) => new CodeObject(code.source)),
  ).flat();
}
