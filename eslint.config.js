import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

/** The folders of `src` that each folder may import. `cli` wires them together and may import any. */
const mayImport = {
  model: [],
  quota: ["model"],
  fleet: ["model", "quota"],
  ledger: ["model"],
  tls: ["model"],
  kube: ["model", "quota", "fleet"],
  sources: ["model", "quota", "fleet", "ledger", "kube"],
  controllers: ["model", "quota", "fleet", "ledger", "kube", "sources"],
  telemetry: ["model", "quota", "fleet", "ledger"],
  rpc: ["model", "quota", "fleet", "ledger", "tls", "gen"],
  adapters: ["model", "quota", "fleet", "ledger", "kube", "tls", "gen", "clients"],
};
const folders = [...Object.keys(mayImport), "cli", "gen", "clients"];

/** Folders whose code may run again after a conflict, so it has no I/O, clock or chance. */
const pure = ["quota", "fleet", "kube"];

function importRule([folder, allowed]) {
  const banned = folders.filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${banned.join("|")})/`,
      message: `src/${folder} may import ${allowed.join(", ") || "nothing of ours"}.`,
    },
  ];
  if (pure.includes(folder)) patterns.push({ regex: "^node:", message: "Rules do no I/O." });
  return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["dist", "src/gen", ".tools"] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["src/**/*.ts", "clients/**/*.ts"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  Object.entries(mayImport).map(importRule),
  {
    files: pure.map((folder) => `src/${folder}/**`),
    rules: {
      "no-restricted-properties": [
        "error",
        { object: "Date", property: "now", message: "Time is an argument." },
        { object: "Math", property: "random", message: "Ids are arguments." },
      ],
    },
  },
);
