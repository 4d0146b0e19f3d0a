// Bundles the program with its libraries, because most of a start went into finding and linking their files.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";

/** We use only KubeConfig of this package, but it does not declare that its 800 API classes may be left out. */
const dropUnusedKubernetesApis = {
  name: "drop-unused-kubernetes-apis",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) =>
      /@kubernetes.client-node.dist/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
  },
};

/** These packages read .proto files from their own folders, so `__dirname` must still be where they are installed. */
const keepFoldersOfGrpc = {
  name: "keep-folders-of-grpc",
  setup(bundler) {
    const filter = /node_modules.(@grpc.grpc-js|@grpc.reflection|grpc-health-check).(build.*)\.js$/;
    bundler.onLoad({ filter }, async ({ path }) => {
      const [, name, file] = filter.exec(path.replaceAll("\\", "/"));
      const folder = `require("node:path").join(require.resolve("${name}/package.json"), "../${file}/..")`;
      return { contents: (await withoutLines(path)).replaceAll("__dirname", folder) };
    });
  },
};

/** Node.js keeps a source map in memory, and decodes all of it at the first stack trace. Only our own lines are worth that. */
const mapNoLibraries = {
  name: "map-no-libraries",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules.*\.[cm]?js$/ }, async ({ path }) => ({
      contents: await withoutLines(path),
    }));
  },
};

/** The file's code, with a map that puts all of it on its first line. */
async function withoutLines(path) {
  const map = JSON.stringify({ version: 3, sources: [basename(path)], mappings: "AAAA" });
  return `${await readFile(path, "utf8")}\n//# sourceMappingURL=data:application/json;base64,${btoa(map)}`;
}

await build({
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/src/cli",
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  // What is behind an `import()` gets a file of its own, so `quorate get` does not load the server.
  splitting: true,
  // src/ledger/redis/scripts.ts relies on this depth to find its Lua files.
  chunkNames: "chunks/[name]-[hash]",
  sourcemap: true,
  sourcesContent: false,
  // CommonJS libraries call `require` for Node's own modules, and an ES module has no such function.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [dropUnusedKubernetesApis, keepFoldersOfGrpc, mapNoLibraries],
  logLevel: "warning",
});
