// Bottom first. A folder may import only from the rows above its own in this list.
const layers = [
  ['common'],
  ['isa', 'binary', 'dwarf'],
  ['jit'],
  ['gpu'],
  ['history'],
  ['runtime'],
  ['source'],
  ['check', 'profile'],
  ['session'],
  ['terminal'],
  ['mi', 'dap', 'web', 'api'],
  ['cli'],
];

const importsPointDown = layers.flatMap((layer, level) =>
  layer.map((folder) => ({
    name: `${folder}-imports-point-down`,
    severity: 'error',
    from: { path: `^src/${folder}/` },
    to: { path: '^src/', pathNot: `^src/(${[folder, ...layers.slice(0, level).flat()].join('|')})/` },
  })),
);

module.exports = {
  forbidden: [
    ...importsPointDown,
    {
      name: 'every-folder-has-a-layer',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/(${layers.flat().join('|')})/` },
      to: {},
    },
    {
      name: 'instruments-load-only-the-device',
      severity: 'error',
      from: { path: '^src/(check|profile)/(instrument/|contract|messages|counts|memory-model)' },
      to: { path: '^src/(runtime/|source/|(check|profile)/(index|(?!instrument/)\\w+/))' },
    },
    {
      name: 'check-and-profile-have-one-entry-point',
      severity: 'error',
      from: { pathNot: '^src/(check|profile)/' },
      to: { path: '^src/(check|profile)/(?!index)' },
    },
    {
      name: 'the-device-has-one-interface',
      severity: 'error',
      from: { pathNot: '^src/(jit|gpu)/' },
      to: { path: '^src/(jit|gpu)/', pathNot: '^src/gpu/(instrument-|replay-)?contract' },
    },
    {
      name: 'only-instruments-see-into-a-worker',
      severity: 'error',
      from: { pathNot: '^src/(check|profile)/' },
      to: { path: '^src/gpu/instrument-contract' },
    },
    {
      name: 'only-history-replays',
      severity: 'error',
      from: { pathNot: '^src/history/' },
      to: { path: '^src/gpu/replay-contract' },
    },
    {
      name: 'no-cycle-in-the-device',
      severity: 'error',
      from: { path: '^src/(common|isa|binary|dwarf|jit|gpu|history|runtime)/' },
      to: { circular: true },
    },
    { name: 'imports-resolve', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
