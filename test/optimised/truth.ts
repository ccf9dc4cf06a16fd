// Runs a source's kernels on the CPU, and gives the value of each variable at each statement.
// clang's own syntax tree says where the statements are, so nothing here depends on how wavebreak reads a source.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { fromRoot } from '../support/paths.ts';
import { compile, generatedSource } from '../support/toolchain.ts';

const run = promisify(execFile);
const COMPILER = 'clang++-19';
const LANGUAGE = ['-x', 'c++', '-std=c++17', '-w', '-include', fromRoot('test/optimised/host.h')];

/** What fills a variable that was never set. The optimiser may give it any value. */
export const UNSET = 0xaa;
export const UNSET_FLOAT = 0xff;

const plain = (place) => place.expansionLoc ?? place;
const startOf = (node) => plain(node.range.begin).offset;
const endOf = (node) => plain(node.range.end).offset + plain(node.range.end).tokLen;
const childrenOf = (node) => node.inner ?? [];

function* functionsIn(node) {
  const body = childrenOf(node).find(({ kind }) => kind === 'CompoundStmt');
  if (body && /^(Function|CXXMethod)Decl$/.test(node.kind) && !node.isImplicit) yield { node, body };
  for (const child of childrenOf(node)) if (!(child.loc && plain(child.loc).includedFrom)) yield* functionsIn(child);
}

/** The source with a log before and after each statement, on the same lines. */
function withLogs(text, tree) {
  const insertions = [];
  const insert = (offset, addition) => insertions.push({ offset, addition });
  const lineAt = (offset) => text.slice(0, offset).split('\n').length;
  const declaredBy = (node) =>
    childrenOf(node)
      .filter(({ kind, name, storageClass }) => /^(Parm)?VarDecl$/.test(kind) && name && !storageClass)
      // A reference or a lambda holds addresses, which differ between the two machines.
      .filter(({ type }) => !/&|lambda/.test(type.desugaredQualType ?? type.qualType))
      .map(({ name }) => name);

  function log(when, offset, names) {
    const variables = [...new Set(names)].map((name) => `, "${name}", &${name}, (int)sizeof ${name}`);
    return `logCalls(thisCall, '${when}', ${lineAt(offset)}, ${variables.length}${variables.join('')})`;
  }

  function expression(node, names) {
    if (!node?.range) return;
    insert(startOf(node), `(${log('b', startOf(node), names)}, `);
    insert(endOf(node), ')');
  }

  function afterSemicolon(node) {
    return /[;}]/.test(text[endOf(node) - 1]) && /Stmt$/.test(node.kind)
      ? endOf(node)
      : text.indexOf(';', endOf(node)) + 1;
  }

  function arm(node, names) {
    if (!node) return;
    insert(startOf(node), '{');
    statement(node, names);
    insert(afterSemicolon(node), '}');
  }

  function loopBody(node, names, loop) {
    arm(node, names);
    // The code that ends a round has the line of the loop, or that of its last brace.
    if (node.kind === 'CompoundStmt') insert(endOf(node) - 1, `${log('a', startOf(loop), names)};`);
  }

  /** Returns the names that are in scope afterwards. */
  function statement(node, names) {
    const parts = childrenOf(node);
    const before = () => insert(startOf(node), `${log('b', startOf(node), names)};`);
    switch (node.kind) {
      case 'CompoundStmt': {
        const inner = parts.reduce((known, part) => statement(part, known), names);
        insert(endOf(node) - 1, `${log('b', endOf(node) - 1, inner)};`);
        return names;
      }
      case 'AttributedStmt':
      case 'CaseStmt':
      case 'DefaultStmt':
        return statement(parts.at(-1), names);
      case 'IfStmt':
      case 'SwitchStmt':
        before();
        for (const each of parts.slice(1)) arm(each, names);
        return names;
      case 'ForStmt': {
        const inner = [...names, ...declaredBy(parts[0])];
        before();
        expression(parts[2], inner);
        expression(parts[3], inner);
        loopBody(parts[4], inner, node);
        return names;
      }
      case 'WhileStmt':
        expression(parts[0], names);
        loopBody(parts[1], names, node);
        return names;
      case 'DoStmt':
        before();
        loopBody(parts[0], names, node);
        expression(parts[1], names);
        return names;
      default: {
        const after = [...names, ...(node.kind === 'DeclStmt' ? declaredBy(node) : [])];
        before();
        insert(afterSemicolon(node), `${log('a', startOf(node), after)};`);
        return after;
      }
    }
  }

  const seen = new Set();
  for (const { node, body } of functionsIn(tree)) {
    // A template's instances repeat its body.
    if (seen.has(startOf(body))) continue;
    seen.add(startOf(body));
    const parameters = declaredBy(node);
    insert(startOf(body) + 1, `Call thisCall("${node.name}"); ${log('b', plain(node.loc).offset, parameters)};`);
    statement(body, parameters);
  }
  insertions.sort((a, b) => a.offset - b.offset);
  const pieces = insertions.map(
    ({ offset, addition }, index) => text.slice(insertions[index - 1]?.offset ?? 0, offset) + addition,
  );
  // A pragma has to stand directly before its loop, and the CPU needs none.
  return (pieces.join('') + text.slice(insertions.at(-1).offset)).replace(/#pragma (no)?unroll.*/g, '');
}

/** For each `ITEM FUNCTION LINE`, the moments at which that work-item was there, in order. */
function momentsIn(lines, text) {
  const sourceLines = text.split('\n');
  const moments = new Map();
  for (const line of lines) {
    const [item, owner, number, when, ...variables] = line.split(' ');
    const key = `${item} ${owner} ${number}`;
    if (!moments.has(key)) moments.set(key, []);
    const isHeader = /\b(for|while|do)\b/.test(sourceLines[number - 1]);
    moments.get(key).push({ when, isHeader, values: new Map(variables.map((variable) => variable.split('='))) });
  }
  return moments;
}

export async function truthsOf(source) {
  const text = readFileSync(source, 'latin1');
  const dump = ['-fsyntax-only', '-Xclang', '-ast-dump=json'];
  const tree = JSON.parse((await run(COMPILER, [...LANGUAGE, ...dump, source], { maxBuffer: 1 << 28 })).stdout);
  const names = Array.from(text.matchAll(/__global__ void (\w+)/g), ([, name]) => name);
  const logging = `${withLogs(text, tree)}\nextern Kernel *const KERNELS[] = {${names}};\n`;
  const runner = await compile(COMPILER, ['-c', '-O1'], 'test/optimised/host.cpp', '.o');
  const flags = [runner, ...LANGUAGE, '-ftrivial-auto-var-init=pattern', '-fsanitize-trap=all', '-fuse-ld=lld'];
  flags.push('-fsanitize=signed-integer-overflow,shift,bounds,integer-divide-by-zero');
  const program = await compile(COMPILER, flags, generatedSource('logging.cpp', logging));

  const truths = [];
  for (const [index, kernel] of names.entries()) {
    const { stdout } = await run(program, [String(index)], { maxBuffer: 1 << 28, timeout: 60_000 });
    const [header, integers, floats, results, ...log] = stdout.trimEnd().split('\n');
    const [items, n, ...buffers] = header.split(' ').map(Number);
    const length = results.split(',').length;
    const arg = [
      `int[${length}]=${integers}`,
      `float[${length}]=${floats}`,
      `int[${length}]`,
      `float[${length}]`,
      `${n}`,
    ];
    truths.push({
      kernel,
      items,
      arg,
      buffers,
      results: results.split(',').map(Number),
      moments: momentsIn(log, text),
    });
  }
  return truths;
}
