const frontEnds = ['terminal', 'mi', 'dap', 'web', 'api'];
const aboveService = ['commands', ...frontEnds];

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
  ['service'],
  ['commands'],
  frontEnds,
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
      name: 'nothing-reaches-past-the-service',
      severity: 'error',
      // The library writes a kernel's arguments to files, in the user's process, where there is no service.
      from: { path: `^src/(${aboveService.join('|')})/`, pathNot: '^src/api/kernel-options' },
      to: { path: '^src/', pathNot: `^src/((${aboveService.join('|')}|common)/|service/index)` },
    },
    {
      name: 'the-command-line-debugs-through-the-service',
      severity: 'error',
      from: { path: '^src/cli/' },
      // Under "run" there is no session, but faults are worded, cores saved and outputs guarded in the same way.
      to: {
        path: '^src/(session|service)/',
        pathNot: '^src/(service/index|session/(fault-report|overwrites|cores/(save|sources)))',
      },
    },
    {
      name: 'gdb-records-stay-in-the-host-adapter',
      severity: 'error',
      from: { pathNot: '^src/session/host/' },
      to: { path: '^src/session/host/(mi|records)\\.ts' },
    },
    {
      name: 'only-the-service-has-the-whole-session',
      severity: 'error',
      from: { pathNot: '^src/service/' },
      to: { path: '^src/session/session\\.ts' },
    },
    // Type imports count.
    { name: 'no-cycles', severity: 'error', from: { path: '^src/' }, to: { circular: true } },
    { name: 'imports-resolve', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
