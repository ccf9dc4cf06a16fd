export { prepareCall, resultSetterOf, returnValueOf } from './calls.js';
export { frameScalar } from './frame-registers.js';
export { framesOf, globalScope, scopeAt } from './frames.js';
export { offsetLocation, readLocation, writeLocation } from './locations.js';
export { prepareUnwind } from './unwind.js';
