/** Returns a function from an offset in `text` to its line, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  // Callers go through a file from top to bottom, so each search starts where the last one ended.
  let at = 0;
  let line = 1;
  return (offset) => {
    while (at < offset) if (text[at++] === "\n") line++;
    while (at > offset) if (text[--at] === "\n") line--;
    return line;
  };
}
