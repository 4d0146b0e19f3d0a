// The operator's file of access providers, which is the only place that a program to run comes from.
import { readFile } from "node:fs/promises";
import * as z from "zod";
import { messageOf } from "../../model/refusal.js";
import { readDocuments } from "../../files/documents.js";
import { FileError } from "../../files/file-error.js";
import { isUrlPattern } from "./patterns.js";

const ExecConfig = z.object({
  apiVersion: z.enum(["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]),
  command: z.string().min(1),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string().min(1), value: z.string() })).nullish(),
  provideClusterInfo: z.stringbool().nullish(),
});

const Urls = z.array(
  z.string().refine(isUrlPattern, 'must be a URL like "https://HOST:PORT" or "https://*.DOMAIN"'),
  "must be a list",
);

/** A pattern for the value of each name that is taken from a Secret. */
const Patterns = z.record(z.string(), z.string()).optional();

const FromSecret = z.strictObject({
  /** Each is a program's name and its subcommands, such as "aws eks get-token". */
  commands: z.array(z.string().trim().min(1), "must be a list").min(1),
  args: Patterns.refine(
    (args = {}) => Object.keys(args).every((flag) => /^--?\w[\w-]*$/.test(flag)),
    'each key must be a flag, like "--cluster-name"',
  ),
  env: Patterns,
  config: Patterns,
});

const Provider = z
  .object({
    name: z.string().min(1),
    execConfig: ExecConfig,
    servers: Urls.optional(),
    proxies: Urls.optional(),
    fromSecret: FromSecret.optional(),
  })
  .refine(({ servers, proxies, fromSecret }) => servers !== undefined || !(fromSecret ?? proxies), {
    path: ["servers"],
    error: "with fromSecret or proxies, list the servers that may get the program's credentials",
  });

const ProviderFile = z.object({ providers: z.array(Provider, "must be a list") });

export type Provider = z.infer<typeof Provider>;

/** In the file's order, which is the order of preference. Throws FileError. */
export async function readProviders(file: string): Promise<Provider[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new FileError({ file }, `cannot be read (${messageOf(error)})`);
  });
  const parsed = ProviderFile.safeParse(readDocuments(bytes, file)[0]?.value ?? {});
  if (parsed.success) return parsed.data.providers;
  const complaints = parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  throw new FileError({ file }, complaints.join("; "));
}
