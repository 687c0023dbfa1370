export { claim } from './claim.ts';
export { item } from './item.ts';
export { sweep } from './sweep.ts';
export { watch } from './watch.ts';
