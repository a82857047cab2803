#!/bin/sh
# Prints /etc/pod-ranges. It waits for kube-proxy first: a CoreDNS that starts before it stays unready.
set -eu
export KUBECONFIG=/etc/kubernetes/admin.conf
kubectl -n kube-system rollout status daemonset kube-proxy --timeout=600s >&2
kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.spec.podCIDR} {.status.addresses[0].address}{"\n"}{end}'
