// The operator's file of access providers, which is the only place that a program to run comes from.
import { readFile } from "node:fs/promises";
import * as z from "zod";
import { messageOf } from "../../model/refusal.js";
import { readDocuments } from "../../files/documents.js";
import { FileError } from "../../files/file-error.js";

const ExecConfig = z.object({
  apiVersion: z.enum(["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]),
  command: z.string().min(1),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string().min(1), value: z.string() })).nullish(),
  provideClusterInfo: z.stringbool().nullish(),
});

const ProviderFile = z.object({
  providers: z.array(z.object({ name: z.string().min(1), execConfig: ExecConfig }), "must be a list"),
});

export type Provider = z.infer<typeof ProviderFile>["providers"][number];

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
