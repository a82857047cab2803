import { ADMIN_CONF, CSR_APPROVER, LIB, RUN } from '../../../src/access/host/paths.ts';
import { sh } from '../../../src/access/host/script.ts';
import { serviceStep } from '../../../src/access/host/service.ts';
import { encodedNames } from '../../../src/access/pki/certificates.ts';
import { sha256Of } from '../../../src/base/digest.ts';
import { SYSTEM } from '../../../src/spec/values/kubernetes.ts';
import type { Action, Host, Uses } from '../../phase.ts';
import { timerFiles } from '../timers/timer.ts';

export const APPROVER = `${LIB}/approve`;
/** The ConfigMap of the inventory's nodes, by node name. */
export const ALLOWED = 'slipway-nodes';

/** The group that ties a join token to one node. A group's name cannot hold the dots that a node's can. */
export const joinerGroup = (nodeName: string) =>
  `system:bootstrappers:slipway:${sha256Of(nodeName).slice(0, 16)}`;

/** A node's entry: its address, the group of its tokens, and the one list of names that it may ask for. */
export const allowance = (nodeName: string, address: string) =>
  `${address} ${joinerGroup(nodeName)} ${encodedNames([nodeName, address])}`;

// The groups come last, and each field is squeezed into one word: all but the request are the API server's own.
const PENDING = [
  '{{range .items}}{{if not .status.conditions}}',
  '{{urlquery .metadata.name}} {{.spec.signerName}} {{urlquery .spec.username}} {{.spec.request}}',
  '{{range .spec.groups}} {{urlquery .}}{{end}}{{"\\n"}}',
  '{{end}}{{end}}',
].join('');

/**
 * Approves a kubelet's request only if it comes from that very node or its join token, and its subject and
 * names are exactly the inventory's. The names are compared as encoded, since printed ones can be forged.
 */
export const APPROVER_SCRIPT = sh`
  set -eu
  pending=$(kubectl get csr -o go-template=${PENDING} | sed 's/%3A/:/g')
  [ -n "$pending" ] || exit 0
  allowed=$(kubectl -n ${SYSTEM} get configmap ${ALLOWED} --ignore-not-found \
    -o go-template='{{range $node, $entry := .data}}{{$node}} {{$entry}}{{"\n"}}{{end}}')

  judge() {
    subject=$(echo "$request" | base64 -d | openssl req -noout -subject -nameopt RFC2253) || return
    parsed=$(echo "$request" | base64 -d | openssl req -outform DER | openssl asn1parse -inform DER) || return
    names=$(printf '%s\n' "$parsed" | sed -n '/:X509v3 Subject Alternative Name$/{n;s/.*HEX DUMP\]://;p;}')
    printf '%s\n' "$allowed" | {
      while read -r node _ group encoded; do
        [ "$subject" = "subject=CN=system:node:$node,O=system:nodes" ] || continue
        case $signer in
          kubernetes.io/kubelet-serving) [ "$user" = "system:node:$node" ] && [ "$names" = "$encoded" ] ;;
          *)
            case " $groups " in *" $group "*) user=system:node:$node ;; esac
            [ "$user" = "system:node:$node" ] && [ -z "$names" ] ;;
        esac
        exit
      done
      exit 1
    }
  }

  good=
  while read -r name signer user request groups; do
    case $signer in kubernetes.io/kubelet-serving | kubernetes.io/kube-apiserver-client-kubelet) ;; *) continue ;; esac
    if judge; then good="$good $name"; else echo "left $name pending: $user is not asking as the inventory allows"; fi
  done <<END
  $pending
  END
  [ -z "$good" ] || kubectl certificate approve -- $good`;

export function approverStep(install: Uses<'machine'>, host: Host): Action {
  const files = timerFiles(CSR_APPROVER, {
    description: "Approve kubelets' certificate requests",
    path: APPROVER,
    script: sh`${[sh`export KUBECONFIG=${ADMIN_CONF} KUBECACHEDIR=${RUN}/kubectl`, APPROVER_SCRIPT]}`,
    // Only trouble is worth a line in the journal twice a minute.
    service: { TimeoutStartSec: 120, LogLevelMax: 'notice', SyslogLevel: 'notice' },
    timer: { OnActiveSec: 30, OnUnitInactiveSec: 30, AccuracySec: 5 },
  });
  return serviceStep(install.machine(host), {
    title: 'Run the CSR approver',
    unit: `${CSR_APPROVER}.timer`,
    files,
    reloadedLater: true,
  });
}
