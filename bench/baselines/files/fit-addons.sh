#!/bin/sh
# Fits kubeadm's add-ons to the lab: no privileged pods, no name server, and a CoreDNS older than its tag.
set -eu
export KUBECONFIG=/etc/kubernetes/admin.conf
kubectl -n kube-system patch daemonset kube-proxy -p '{"spec": {"template": {"spec": {"containers": [
  {"name": "kube-proxy", "securityContext": {"privileged": false, "capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}}}]}}}}'
kubectl -n kube-system patch configmap coredns -p \
  '{"data": {"Corefile": ".:53 {\n errors\n health\n ready\n kubernetes cluster.local\n cache 30\n}\n"}}'
# As slipway does, or the end of the install would wait up to ten seconds for a probe.
kubectl -n kube-system patch deployment coredns -p '{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null},
  "template": {"spec": {"containers": [{"name": "coredns", "readinessProbe": {"periodSeconds": 1}}]}}}}'
