// An ESLint rule: no file may import itself through others, even for a type or with import().
import { existsSync, readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import ts from "typescript";

const imports = new Map();

function fileOf(importer, specifier) {
  const file = resolve(dirname(importer), specifier.replace(/\.js$/, ".ts"));
  return existsSync(`${file}x`) ? `${file}x` : file;
}

/** Only scans the text, so the whole tree takes a fraction of a second. */
function importsOf(file) {
  if (!imports.has(file)) {
    const found = existsSync(file) ? ts.preProcessFile(readFileSync(file, "utf8")).importedFiles : [];
    const ours = found.filter(({ fileName }) => fileName.startsWith("."));
    imports.set(
      file,
      ours.map(({ fileName }) => fileOf(file, fileName)),
    );
  }
  return imports.get(file);
}

/** The files on a chain of imports from `file` to `goal`, if there is one. */
function chain(file, goal, seen) {
  if (file === goal) return [file];
  if (seen.has(file)) return undefined;
  seen.add(file);
  for (const next of importsOf(file)) {
    const rest = chain(next, goal, seen);
    if (rest) return [file, ...rest];
  }
}

export const noImportCycle = {
  create(context) {
    const seen = new Set();
    return {
      ":matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)"({
        source,
      }) {
        if (!source?.value?.startsWith(".")) return;
        const files = chain(fileOf(context.filename, source.value), context.filename, seen);
        const names = files?.map((file) => relative(context.cwd, file));
        if (names) context.report({ node: source, message: `Import cycle: ${names.join(" → ")}` });
      },
    };
  },
};
