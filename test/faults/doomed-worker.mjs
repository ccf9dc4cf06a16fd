// Preloaded into wavebreak, as no signal reaches one thread alone. Node runs it without a TypeScript loader.
process.once('worker', (worker) =>
  setTimeout(() => {
    process.stderr.write('doomed\n');
    worker.terminate();
  }, Number(process.env.DELAY)),
);
