import type { CertificateFlags } from "../files/certificate.js";
import type { CapacitySettings } from "../rpc/services/capacity.js";
import type { Address } from "../runtime/listener.js";

/** The flags of `quorate serve`. */
export interface Settings extends CertificateFlags, CapacitySettings {
  readonly grpcListen: Address;
  readonly httpListen: Address;
  readonly webhookListen?: Address;
  readonly webhookKey?: readonly string[];
  readonly injectWebhookTokens?: boolean;
  readonly auth?: "kubernetes";
  readonly tokenAudience?: string;
  readonly insecure?: boolean;
  readonly manifests?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly watchMembers?: boolean;
  readonly clusterprofileProviderFile?: string;
  readonly secretNamespaces?: readonly string[];
  readonly argocdNamespace?: string;
  readonly assignNamespaces?: boolean;
  readonly writeStatus?: boolean;
  readonly validators?: string;
  readonly instanceTypes?: string;
  readonly prices?: string;
  readonly redis?: string;
  readonly redisPrefix: string;
  readonly redisMinReplicas: number;
  readonly redisRecovery: number;
  readonly historySize: number;
  readonly archiveSize?: number;
  readonly reportLabel?: readonly string[];
  readonly logLevel: string;
  readonly logFormat?: "text" | "json";
}
