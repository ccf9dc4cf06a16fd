/** The step of `npm run build` that builds native/. */
import { buildStandIn } from './stand-in.js';

await buildStandIn();
