/** The few parts of Kubernetes' objects that slipway reads. */
import type { Taint } from './labels.ts';

export interface Ref {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; namespace?: string };
}

export interface KubeObject extends Ref {
  metadata: Ref['metadata'] & {
    name: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    ownerReferences?: { kind: string; controller?: boolean }[];
  };
}

export type Manifest = KubeObject & Record<string, unknown>;

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface Node extends KubeObject {
  spec: { podCIDR?: string; taints?: Taint[]; unschedulable?: boolean };
  status: {
    conditions?: Condition[];
    addresses?: { type: string; address: string }[];
    nodeInfo?: { kubeletVersion: string };
  };
}

export interface Pod extends KubeObject {
  spec: {
    nodeName?: string;
    hostNetwork?: boolean;
    containers?: { image: string }[];
    volumes?: { persistentVolumeClaim?: { claimName: string } }[];
  };
  status: {
    phase?: string;
    podIP?: string;
    conditions?: Condition[];
    containerStatuses?: {
      restartCount: number;
      state: {
        running?: { startedAt: string };
        waiting?: { reason?: string; message?: string };
        terminated?: { exitCode: number };
      };
      lastState?: { terminated?: { exitCode: number; finishedAt?: string } };
    }[];
  };
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

export interface SigningRequest extends KubeObject {
  spec: { username: string; groups?: string[] };
  status: { conditions?: Condition[]; certificate?: string };
}

export const SYSTEM = 'kube-system';

export const ref = (kind: string, name?: string, namespace?: string, apiVersion = 'v1'): Ref => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

export const conditionOf = (object: Node | Pod, type: string) =>
  object.status.conditions?.find((condition) => condition.type === type);

export const isReady = (object: Node | Pod) => conditionOf(object, 'Ready')?.status === 'True';
