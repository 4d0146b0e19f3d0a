import type { Address } from "../runtime/listener.js";

/** The flags of `quorate serve`. */
export interface Settings {
  readonly grpcListen: Address;
  readonly httpListen: Address;
  readonly webhookListen?: Address;
  readonly webhookKey?: readonly string[];
  readonly enforce?: readonly string[];
  readonly publishLimits?: boolean;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly auth?: "kubernetes";
  readonly tokenAudience?: string;
  readonly insecure?: boolean;
  readonly manifests?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly watchMembers?: boolean;
  readonly clusterprofileProviderFile?: string;
  readonly assignNamespaces?: boolean;
  readonly writeStatus?: boolean;
  readonly validators?: string;
  readonly instanceTypes?: string;
  readonly redis?: string;
  readonly redisPrefix: string;
  readonly redisMinReplicas: number;
  readonly redisRecovery: number;
  readonly maxSurge: number;
  readonly historySize: number;
  readonly logLevel: string;
  readonly logFormat?: "text" | "json";
}
