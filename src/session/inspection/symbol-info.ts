/** `info symbol` and `info address`. */
import { hex } from '../../common/hex.js';
import { FIRST_ACCUMULATOR } from '../../isa/registers.js';
import type { Location } from '../../source/frames/model.js';
import type { Address } from '../../source/values/model.js';
import { addressText, resolved } from '../../source/values/pointers.js';
import type { Environment } from '../expressions/environment.js';
import { unknownName } from '../expressions/parser.js';

/** `scale(float*) + 8 in section .text`. Undefined if no symbol of the device's holds the address. */
export function symbolDescription({ symbols }: Environment, address: Address): string | undefined {
  const { space, offset } = resolved(address);
  const at = Number(offset);
  const code = space === 'global' ? symbols.codeObjects.find((each) => each.symbolAt(at)) : undefined;
  const symbol = code?.symbolAt(at);
  if (!code || !symbol) return undefined;
  const inFile = at - code.loadBias;
  const section = code.image.codeObject.elf.sections.find(
    (each) => each.address > 0 && each.address <= inFile && inFile < each.address + each.size,
  );
  return `${symbol.name}${symbol.offset ? ` + ${symbol.offset}` : ''} in section ${section?.name}`;
}

export function addressDescription({ scope, place, triton }: Environment, name: string): string {
  if (triton?.variables.some((variable) => variable.name === name))
    return `Symbol "${name}" is a variable of the program instance, which has no address.`;
  const binding = scope.lookup(name);
  if (!binding) throw unknownName(name, scope);
  if (binding.kind === 'functions') {
    const [{ signature, entry, die }] = binding.functions;
    if (!die) return `Symbol "${signature}" is at ${hex(entry)} in a file compiled without debugging.`;
    return `Symbol "${signature}" is a function at address ${hex(entry)}.`;
  }
  if (binding.kind !== 'variable')
    return `Symbol "${name}" is ${binding.kind === 'enumerator' ? 'constant' : 'a typedef'}.`;
  return `Symbol "${name}" is ${whereabouts(binding.variable.locate(place?.activation), binding.variable.livesInFrame)}.`;
}

function whereabouts(location: Location, livesInFrame: boolean): string {
  switch (location.kind) {
    case 'memory': {
      const address = addressText({ space: location.space, offset: BigInt(location.address) });
      return `${livesInFrame ? 'a variable' : 'static storage'} at address ${address}`;
    }
    case 'register': {
      const { bank, index } = location;
      if (bank === 'scalar') return `a variable in $s${index}`;
      return `a variable in $${index < FIRST_ACCUMULATOR ? `v${index}` : `a${index - FIRST_ACCUMULATOR}`}`;
    }
    case 'pieces':
      return `a variable in pieces: ${location.pieces.map((piece) => `${piece.bitSize} bits ${whereabouts(piece.location, true).replace('a variable ', '')}`).join(', ')}`;
    case 'unknown':
      return `at an unknown address: ${location.reason}`;
    default:
      return location.kind === 'constant' ? 'constant' : 'optimized out';
  }
}
