import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

/** So that the service never spends its thread on compressing. */
const precompress = {
  name: "precompress",
  writeBundle({ dir }, files) {
    for (const [name, { code, source }] of Object.entries(files))
      writeFileSync(join(dir, `${name}.gz`), gzipSync(code ?? source));
  },
};

export default defineConfig({
  // Relative, so that a proxy may serve the console under any path.
  base: "./",
  logLevel: "warn",
  plugins: [precompress],
  build: {
    outDir: "../../dist/ui",
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    license: { fileName: "licenses.txt" },
  },
});
