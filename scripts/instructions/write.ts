// Rewrites docs/instructions.md.
import { writeFileSync } from 'node:fs';
import { instructionsPage } from './page.js';

writeFileSync(new URL('../../docs/instructions.md', import.meta.url), instructionsPage());
