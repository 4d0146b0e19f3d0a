import { printable } from "../model/text.js";

export interface Place {
  readonly file: string;
  /** Counts from 1. Missing when it is the whole file that is meant. */
  readonly line?: number;
}

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** A mistake in a user's file, with the place to fix it. */
export class FileError extends Error implements Place {
  override readonly name = "FileError";
  readonly file: string;
  readonly line: number | undefined;

  constructor(place: Place, complaint: string) {
    super(printable(`${formatPlace(place)}: ${complaint}`));
    this.file = place.file;
    this.line = place.line;
  }
}
