import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";
import { noImportCycle } from "./scripts/no-import-cycle.js";

const RULES = ["model", "quota", "fleet"];

/** The folders of `src` that each folder may import. `server` wires them together, and only `cli` imports it. */
const mayImport = {
  model: [],
  cel: ["model"],
  quota: ["model", "cel"],
  fleet: ["model", "cel", "quota"],
  explain: RULES,
  history: RULES,
  phrases: ["model", "quota", "gen"],
  kube: [...RULES, "explain"],
  runtime: ["model"],
  ledger: ["model", "runtime"],
  files: ["model", "runtime", "kube"],
  apiserver: ["model", "runtime", "kube"],
  sources: [...RULES, "runtime", "ledger", "kube", "files", "apiserver"],
  controllers: [...RULES, "explain", "runtime", "ledger", "kube", "apiserver", "sources"],
  archive: [...RULES, "history", "runtime", "ledger"],
  telemetry: [...RULES, "runtime", "ledger"],
  rpc: [...RULES, "explain", "history", "archive", "runtime", "ledger", "gen"],
  adapters: [...RULES, "runtime", "ledger", "kube", "gen", "clients"],
};
mayImport.server = [...Object.keys(mayImport), "gen"];
const folders = [...Object.keys(mayImport), "cli", "gen", "clients"];

/** Folders whose code may run again after a conflict, so it has no I/O, clock or chance. */
const pure = ["cel", "quota", "fleet", "explain", "history", "kube"];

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
    files: ["src/**/*.ts", "clients/**/*.{ts,tsx}"],
    extends: [ts.configs.strictTypeChecked],
    plugins: { quorate: { rules: { "no-import-cycle": noImportCycle } } },
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "quorate/no-import-cycle": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  Object.entries(mayImport).map(importRule),
  {
    files: ["clients/web/**/*.{ts,tsx}"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              regex: "/src/(?!(gen|model|phrases)/|quota/counting/quota-ref)",
              message: "The console has only the API, and shares only values and phrases with the service.",
            },
          ],
        },
      ],
    },
  },
  {
    files: ["clients/typescript/**/*.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: "/src/(?!gen/)", message: "The client may import only src/gen." }] },
      ],
    },
  },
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
