import { quote } from '../../common/quote.js';
import type { Focus } from '../../service/index.js';
import type { Commands, Handler } from '../command.js';
import { type DeviceObject, FORMATS } from '../device-object.js';
import { errors } from '../errors.js';
import { integerOf, printValuesOf } from '../input.js';
import type { Fields } from '../output.js';

/** `words` are those after the object's name, and `leading` the options before it. */
type OnDevice = (
  object: DeviceObject,
  words: readonly string[],
  leading: readonly string[],
  here: Focus,
) => Promise<Fields | undefined> | Fields | undefined;

/** `countLeading` tells how many words come before the object's name. */
function onObject(usage: string, onDevice: OnDevice, countLeading = (_: readonly string[]): number => 0): Handler {
  return ({ variables }, { name, words }, view) => {
    const index = countLeading(words);
    if (words[index] === undefined) throw errors.usage(usage);
    const object = variables.onDevice(words[index]);
    return object
      ? onDevice(object, words.slice(index + 1), words.slice(0, index), view.focus)
      : variables.ask(view, `-${name}`, ...words.map(quote));
  };
}

function formatNamed(word = ''): string {
  const format = Object.keys(FORMATS).find((name) => word !== '' && name.startsWith(word));
  if (!format) throw errors.badFormat();
  return format;
}

const deleteObject = onObject(
  '[-c] EXPRESSION.',
  (object, _, leading) => ({ ndeleted: object.delete(leading.length > 0) }),
  (words) => Number(words[0] === '-c'),
);

const freeze = onObject('NAME FROZEN_FLAG.', (object, [flag]) => {
  if (flag !== '0' && flag !== '1') throw errors.misuse('Invalid flag value');
  object.isFrozen = flag === '1';
  return undefined;
});

const assign = onObject('NAME EXPRESSION.', async (object, words, _, here) => {
  if (words.length !== 1) throw errors.usage('NAME EXPRESSION.');
  return { value: await object.assign(here, words[0]) };
});

export const VARIABLE_COMMANDS: Commands = {
  'var-create': ({ variables }, { words }, view) => {
    if (words.length !== 3) throw errors.usage('NAME FRAME EXPRESSION.');
    return variables.create(view, words[0], words[1], words[2]);
  },

  'var-delete': async (mi, request, view) => {
    const answer = await deleteObject(mi, request, view);
    if (request.words.length === 1) mi.variables.forget(request.words[0]);
    return answer;
  },

  'var-update': async ({ variables }, { words }, view) => {
    if (words.length < 1 || words.length > 2) throw errors.usage('[PRINT_VALUES] NAME.');
    return {
      changelist: await variables.update(
        view,
        words[words.length - 1],
        words.length > 1 ? printValuesOf(words[0]) : 'none',
      ),
    };
  },

  'var-list-children': onObject(
    '[PRINT_VALUES] NAME [FROM TO]',
    async (object, range, [word = '0'], here) => {
      const [from = -1, to = -1] = range.map(integerOf);
      const count = await object.childCount();
      const [first, end] = from < 0 || to < 0 ? [0, count] : [Math.min(from, count), Math.min(to, count)];
      const objects = await object.list(here, first, end);
      const children = await Promise.all(objects.map((child) => child.describe(printValuesOf(word))));
      const more = first + children.length < count;
      return {
        numchild: children.length,
        children: children.length > 0 ? children : undefined,
        has_more: Number(more),
      };
    },
    (words) => Number(words.length % 2 === 0),
  ),

  'var-evaluate-expression': onObject(
    '[-f FORMAT] NAME',
    async (object, _, [option, format], here) => ({ value: await object.text(here, option && formatNamed(format)) }),
    (words) => (words[0] === '-f' ? 2 : 0),
  ),

  'var-assign': async (mi, request, view) => {
    const answer = await assign(mi, request, view);
    view.noteChange();
    return answer;
  },

  'var-set-frozen': async (mi, request, view) => {
    await freeze(mi, request, view);
    const [name, flag] = request.words;
    mi.variables.setFrozen(name, flag === '1');
  },

  'var-set-format': onObject('NAME FORMAT.', async (object, [word], _, here) => {
    const format = formatNamed(word);
    return { format, value: await object.setFormat(here, format) };
  }),

  'var-show-format': onObject('NAME.', ({ format }) => ({ format })),
  'var-info-num-children': onObject('NAME.', async (object) => ({ numchild: await object.childCount() })),
  'var-info-type': onObject('NAME.', ({ node }) => ({ type: node.type })),
  'var-info-expression': onObject('NAME.', ({ language, node }) => ({ lang: language, exp: node.name })),
  'var-info-path-expression': onObject('NAME.', ({ node }) => ({ path_expr: node.expression ?? '' })),
  'var-show-attributes': onObject('NAME.', ({ isEditable }) => ({ attr: isEditable ? 'editable' : 'noneditable' })),
  // These concern only what Python shows, which knows no device values.
  'var-set-update-range': onObject('VAROBJ FROM TO', () => undefined),
  'var-set-visualizer': onObject('NAME VISUALIZER_FUNCTION.', () => undefined),
};
