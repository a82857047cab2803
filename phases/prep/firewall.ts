import type { Install } from '../../src/cluster/install.ts';
import { has, PORTS, WEB_PORTS, type Host } from '../../src/cluster/model.ts';
import type { Action } from '../../src/engine/types.ts';
import { STATE, UNDO } from '../../src/host/paths.ts';
import { sh, type Script } from '../../src/host/script.ts';
import { when } from '../phase.ts';

interface Rule {
  text: string;
  present: Script;
  add: Script;
  remove: Script;
}

/** There is a rule for every host: all in one script would outgrow a command's line, and its time. */
const RULES_AT_ONCE = 20;

const batches = <T>(items: T[]): T[][] =>
  Array.from({ length: Math.ceil(items.length / RULES_AT_ONCE) }, (_, n) =>
    items.slice(n * RULES_AT_ONCE, (n + 1) * RULES_AT_ONCE),
  );

function ufw(text: string, ...words: string[]): Rule {
  const add = sh`ufw allow ${words}`;
  return {
    text,
    add,
    present: sh`echo "$rules" | grep -qxF ${add.text}`,
    remove: sh`ufw delete allow ${words}`,
  };
}

// Both at once, since a reload would drop the rules of kube-proxy for a while.
function firewalld(text: string, kind: string, value: string, ...zone: string[]): Rule {
  const both = (verb: string) => {
    const words = [...zone, `--${verb}-${kind}=${value}`];
    return sh`firewall-cmd -q ${words} && firewall-cmd -q --permanent ${words}`;
  };
  return { text, present: both('query'), add: both('add'), remove: both('remove') };
}

/** The cluster's hosts and pods may reach every port; everybody else, the API and the ingress. */
export function firewallStep(install: Install, host: Host): Action {
  const machine = install.machine(host);
  const isUfw = install.facts(host).firewall === 'ufw';
  const sources = [...install.allAddresses(), install.config.network.podCidr].filter(
    (one) => one !== install.address(host),
  );
  const open = (port: number) =>
    isUfw ? ufw(`open ${port}/tcp`, `${port}/tcp`) : firewalld(`open ${port}/tcp`, 'port', `${port}/tcp`);
  const web = WEB_PORTS.map(open);
  const rules = [
    ...sources.map((source) =>
      isUfw
        ? ufw(`trust ${source}`, 'from', source)
        : firewalld(`trust ${source}`, 'source', source, '--zone=trusted'),
    ),
    ...when(has(host, 'master', 'lb'), () => open(PORTS.api)),
    ...(host.web ? web : []),
  ];
  let missing: Rule[] = [];
  let needless: Rule[] = [];
  return {
    title: 'Open the firewall',
    async check(context) {
      const tests = rules.map(({ present }, index) => sh`${present} || echo ${index}`);
      // Only what slipway opened is its own to close.
      if (!host.web)
        tests.push(...web.map(({ remove, text }) => sh`! grep -qsxF ${remove.text} ${UNDO} || echo ${text}`));
      const absent: string[] = [];
      for (const batch of batches(tests)) {
        const script = sh`${[...when(isUfw, () => sh`rules=$(ufw show added)`), ...batch]}`;
        absent.push(...(await machine.read(context, script)).split('\n'));
      }
      missing = rules.filter((_, index) => absent.includes(String(index)));
      needless = web.filter(({ text }) => absent.includes(text));
      return (
        [
          ...missing.map(({ text }) => text),
          ...needless.map(({ text }) => text.replace('open', 'close')),
        ].join('\n') || true
      );
    },
    async apply(context) {
      const changes = missing.map(({ add, remove }) => [
        sh`echo ${remove.text} >>${UNDO}`,
        sh`${add} || exit`,
      ]);
      const closings = needless.map(({ remove }) => [
        sh`${remove} || exit`,
        sh`grep -vxF ${remove.text} ${UNDO} >${UNDO}.new || true; mv ${UNDO}.new ${UNDO}`,
      ]);
      for (const batch of batches([...changes, ...closings]))
        await machine.run(context, sh`${[sh`mkdir -p ${STATE}`, ...batch.flat()]}`);
    },
  };
}
