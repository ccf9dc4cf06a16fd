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
    { name: 'imports-resolve', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
