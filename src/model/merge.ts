/**
 * `{ ...base, ...more }`, for hot paths. Before Node.js 24, each field that a literal adds after a leading spread
 * makes a new hidden class, which takes a microsecond and slows down all code that reads the object.
 */
export function merge<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}
