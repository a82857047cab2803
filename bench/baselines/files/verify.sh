#!/bin/sh
# Usage: verify.sh IMAGE NODE...
# What slipway's Verification proves: the nodes are Ready, a pod on each fetches a page from a pod on the next by
# its Service's name, and a pod writes to a claimed volume.
set -eu
export KUBECONFIG=/etc/kubernetes/admin.conf
image=$1
shift
run=verify-$(date +%s)
pod='restartPolicy: Never, terminationGracePeriodSeconds: 0, automountServiceAccountToken: false'

objects() {
  for previous; do :; done
  for node; do
    cat <<END
---
apiVersion: v1
kind: Service
metadata: {name: $run-$node, labels: {run: $run}}
spec: {selector: {run: $run, node: $node}, ports: [{port: 80}], publishNotReadyAddresses: true}
---
apiVersion: v1
kind: Pod
metadata: {name: $run-$node, labels: {run: $run, node: $node}}
spec: {$pod, nodeName: $node, tolerations: [{operator: Exists}], containers: [{name: test, image: "$image",
  readinessProbe: {httpGet: {path: /fetched, port: 80}, periodSeconds: 1},
  command: [sh, -c, 'seq 20000 >/tmp/page; httpd -h /tmp;
    until timeout 3 wget -qO /got http://$run-$previous.default.svc.cluster.local./page && cmp /got /tmp/page;
    do sleep 0.2; done; touch /tmp/fetched; exec sleep 600']}]}
END
    previous=$node
  done
  cat <<END
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $run, labels: {run: $run}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: $run, labels: {run: $run}}
spec: {$pod, volumes: [{name: data, persistentVolumeClaim: {claimName: $run}}], containers: [{name: test,
  image: "$image", command: [sh, -c, 'echo $run >/data/test && rm /data/test'],
  volumeMounts: [{name: data, mountPath: /data}]}]}
END
}

kubectl wait --for=condition=Ready --timeout=600s node "$@"
objects "$@" | kubectl create -f -
kubectl wait --for=condition=Ready --timeout=600s pod -l "run=$run,node"
kubectl wait --for=jsonpath='{.status.phase}'=Succeeded --timeout=600s pod "$run"
kubectl delete --wait=false pod,service,pvc -l "run=$run"
