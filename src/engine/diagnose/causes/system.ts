import { broad, hint, type Causes } from './cause.ts';

const SYSCTL =
  /bridge-nf-call|ip_forward|br_netfilter|conf[./]all[./]forwarding|conf[./]default[./]forwarding/;
// Under /proc and /sys, or in a container's own files, a read-only mount is not the host's doing.
const NOT_A_HOST_FOLDER = /\/(?:proc|sys)\/|\/pods\/|rootfs|flexvolume|volume\/exec|dynamic plugin/;

export const system = {
  'host-unsupported': {
    kind: 'permanent',
    message: "The host's operating system or kernel lacks something that Kubernetes needs.",
    fix: 'Give {host|the host} a current 64-bit Linux with systemd and cgroup v2.',
    fixes: [
      {
        if: 'its Python is too old for Ansible',
        says: /future feature annotations|requires? (?:a minimum of )?python/,
        fix: 'Install a newer Python on {host|the host} and name it in `ansible_python_interpreter`, or use an older Ansible.',
      },
      {
        if: 'the processor offers no virtualisation',
        says: /vt-x|amd-v|virtuali[sz]ation|\/dev\/kvm/,
        fix: 'Turn on VT-x or AMD-V in the firmware of {host|the machine}, or nested virtualisation if it is a virtual machine. Or use a driver that needs none, such as Docker.',
      },
      {
        if: 'a cgroup controller is off',
        says: /failed to find \w{1,10} cgroup|missing required cgroups|cgroup subsystem not mounted|missing controllers|mountpoint for/,
        fix: "Enable the cgroup controller that the evidence names on {host|the host}, and reboot. For memory, add `cgroup_memory=1 cgroup_enable=memory` to the kernel's command line (cmdline.txt on a Raspberry Pi). In a container, have its host delegate the controller.",
      },
      {
        if: 'the host uses cgroup v1',
        says: /cgroups? ?v1/,
        fix: "Add `systemd.unified_cgroup_hierarchy=1` to the kernel's command line on {host|the host} and reboot, or move to a system that has cgroup v2.",
      },
      {
        if: 'overlayfs cannot be used',
        says: /snapshotter cannot be enabled|d_type/,
        fix: "Put the container runtime's data on {host|the host} on ext4, or on XFS made with `ftype=1`, and load the `overlay` module. Or choose the `native` snapshotter.",
      },
      {
        if: 'the processor is too old',
        says: /x86-64-v\d|microarchitecture/,
        fix: "Give {host|the host} a newer processor. For a virtual machine, set its CPU type to that of the hypervisor's host.",
      },
      {
        if: 'a kernel module or device is missing',
        says: /module \S{1,40} not found|\/dev\/kmsg|kernel config|table does not exist/,
        fix: 'Give {host|the host} a kernel that has what the evidence names, with all of its modules installed. In a container, such as LXC, its host must provide that.',
      },
      {
        if: 'the kernel refuses a setting or a mount',
        says: /permission denied|read-only file system|not permitted|shared (?:or slave )?mount/,
        fix: 'If {host|the host} is a container, such as LXC, make it privileged, with /proc and /sys writable and its mounts shared. Otherwise use a virtual machine.',
      },
      {
        if: 'the installer does not know the system',
        says: /known os|os does not support|support module|not recognized|unsupported (?:os|distr|architecture|platform)|used on platform/,
        fix: 'Give {host|the host} a system and processor that this release of the installer lists as supported, or use a release that lists them.',
      },
    ],
    wordings: [
      /unsupported kernel release|\[error systemverification\]: missing required cgroups|failed to find memory cgroup|failed task: .{0,80}stop if (?:unknown os|the os does not support|non systemd)/,
      /\[error systemverification\]: (?:failed to parse kernel config|unexpected kernel config|kernel release|unsupported operating|cgroups? v1)/,
      /failed to find \w{1,10} cgroup \(v2\)|following cgroup subsystem not mounted|configured to not run on a host using cgroup v1|"overlayfs" snapshotter cannot be enabled|failed to (?:create|run) kubelet: .{0,80}open \/dev\/kmsg: /,
      /cpu does not support x86-64-v\d|can only be run on amd64 processors with v\d microarchitecture|can not find systemd or openrc|\[error\] unsupported architecture|os support module not found|host os not recognized/,
      /failed task: .{0,80}stop if (?:kernel version is too low|cgroups are not enabled)|\w is not a known os\b|operating system "[^"]{1,60}" is not recognized or supported|kernel version "[^"]{1,80}" is too old/,
      {
        says: /version `glibc_[\d.]{1,8}' not found|cgroup v1 is not supported|backing filesystem is xfs, please reformat/,
        weight: 'symptom',
      },
      {
        says: /system has not been booted with systemd|fatal: module (?:overlay|ip_vs\w{0,6}|nf_conntrack|ip_tables|vxlan) not found/,
        weight: 'hint',
      },
      /^cgroups_(?:cpu|cpuacct|cpuset|devices|freezer|memory|pids): missing/,
      /failed to parse kernel config|system has not been booted with systemd|systemctl: (?:command )?not found/,
      /cgroup \[[^\]]{1,200}\] has some missing controllers|etcd on unsupported platform without|refusing to run etcd on unsupported architecture|"assertion": "ansible_service_mgr ==/,
      {
        says: /mountpoint for (?:cpu|cpuacct|cpuset|memory|devices|pids) not found/,
        and: /failed to (?:run kubelet|start)|oci runtime/,
      },
      // Without IPv6, a healthy host says this of ip6tables.
      { says: /can't initialize iptables table \S{1,12} table does not exist/, weight: 'hint' },
      broad(/fatal: module \w{1,40} not found|in cached partitions map|is incompatible, use 'nft' tool/, {
        not: /br_netfilter/,
      }),
      broad(
        /namespaces aren't enabled in the kernel|is not a shared (?:or slave )?mount|cannot set property \w{1,40}, or unknown property|illegal instruction/,
      ),
      broad(
        /kernel needs to be upgraded|couldn't load (?:match|target) |requires? (?:linux )?kernel|minimal supported kernel/,
      ),
      broad(/could not insert '\w{1,40}'|failed to load (?:kernel )?module/, { not: /br_netfilter/ }),
      broad(
        /could not fetch rule set generation id|rule_(?:append|insert) failed \(no such file|ipset .{0,40}kernel error received|does not fully support snapd|failed to connect to bus: (?:no such file|host is down)|in supported_os_distributions/,
      ),
      broad(/unknown device type|\bconfig_[a-z\d_]{3,40}=[ym]\b|error while loading shared libraries/, {
        not: /container process|oci runtime/,
      }),
      broad(
        /undefined symbol: seccomp|error initializing graphdriver: (?:driver not supported|prerequisites)/,
      ),
      broad(
        /unsupported graph driver|attempted to load a profile while confined|must be a zfs filesystem|syntaxerror: future feature annotations|requires? (?:a minimum of )?python ?\d\S{0,10} (?:version \S{1,10} )?or (?:newer|later)/,
      ),
      broad(/cannot open session to kernel|(?:requires|needs) (?:systemd|a 64-bit)/),
    ],
  },
  'host-kernel-network-settings': {
    kind: 'permanent',
    message: 'The kernel does not filter bridged traffic or forward packets, and pod networking needs both.',
    fix: 'On {host|the host}, run `sudo modprobe br_netfilter` and `sudo sysctl -w net.bridge.bridge-nf-call-iptables=1 net.ipv4.ip_forward=1`. Make both persistent in /etc/modules-load.d and /etc/sysctl.d.',
    fixes: [
      {
        if: 'the module cannot be loaded',
        says: /module '?br_netfilter|could not insert|modprobe/,
        fix: 'The running kernel on {host|the host} has no br_netfilter that it can load. Install its modules (`kernel-modules-extra` on RHEL and its kin, `linux-modules-extra-$(uname -r)` on Ubuntu), and reboot if the kernel was upgraded since it booted. In a container, load the module on its host.',
      },
    ],
    healed: /bridge-nf-call-iptables = 1|bridge firewalling registered/,
    wordings: [
      /\[error filecontent--proc-sys-net|failed to check br_netfilter/,
      {
        says: SYSCTL,
        and: /not set to 1|does not exist|no such file|unknown key|cannot stat|not found|not loaded|is disabled|not enabled|must be (?:set|enabled|1)|should be (?:set|1)/,
        not: /ip6tables is disabled|proxier\.go/,
      },
      {
        says: /ip(?:v4)? forwarding is (?:disabled|not enabled|off)|missing br-netfilter module/,
        weight: 'hint',
        warning: true,
      },
      { says: /(?:ip_forward|bridge-nf-call-iptables) = 0/, weight: 'hint' },
      {
        says: /failed to enable netfilter for bridge|bridge-nf-call-iptables (?:is )?disabled/,
        weight: 'symptom',
      },
      // k3s says this where the module is built in, too.
      { says: /failed to (?:load|find) (?:kernel )?module '?br_netfilter/, weight: 'hint' },
      {
        says: /ip(?:v4)?[ _]forward(?:ing)?|bridge[ -]netfilter|br-nf-call/,
        and: /disabled|not enabled|not set|turned off|is required|must be|needs? to be|is 0|not loaded|not available/,
        not: /proxier\.go|ipv6/,
        weight: 'hint',
      },
      {
        says: /could not insert 'br_netfilter'|\/proc\/sys\/net\/bridge\S{0,40} (?:no such file|does not exist)|conf[./]all[./]forwarding = 0/,
        weight: 'symptom',
      },
    ],
  },
  'host-kernel-defaults-differ': {
    kind: 'permanent',
    message:
      'The kubelet was told not to change kernel settings, and some do not have the values that it needs.',
    fix: 'On {host|the host}, put each setting that the evidence names in a file in /etc/sysctl.d, with its expected value, and run `sudo sysctl --system`. Or turn `protectKernelDefaults` off.',
    wordings: [broad(/invalid kernel (?:flag: |parameter value )/)],
  },
  'host-fapolicyd-denies': {
    kind: 'permanent',
    message: 'fapolicyd keeps the container runtime and the containers from running.',
    fix: 'On {host|the host}, add a rule such as `allow perm=any all : dir=/opt/cni/` in /etc/fapolicyd/rules.d for each folder that `slipway check` names, then run `sudo systemctl restart fapolicyd`.',
    fixes: [
      {
        tool: 'foreign',
        fix: 'On {host|the host}, add a rule such as `allow perm=any all : dir=/opt/cni/` in /etc/fapolicyd/rules.d for each folder that it denies, then run `sudo systemctl restart fapolicyd`.',
      },
    ],
    wordings: [
      { says: /\bdec=deny\w{0,7} perm=(?:execute|open)\b/, and: /containerd|runc|kubelet|\/opt\/cni\// },
      // A noexec mount gives "permission denied".
      broad(/fork\/exec \S{1,200}\/(?:containerd|runc|kubelet)[\w-]{0,20}: operation not permitted/),
    ],
  },
  'host-dir-unusable': {
    kind: 'permanent',
    message:
      'A folder that the install uses is read-only or noexec, or cannot hold the layers of containers.',
    fix: "On {host|the host}, find the mount with `findmnt -T {path|PATH}`. Remount it writable and without noexec, and correct /etc/fstab. If it turned read-only by itself, look in `sudo dmesg` for disk errors first. If its options are right, check the file's own mode and SELinux label.",
    clues: [
      /read-only file system: b?'(?<path>\/[\w./@+-]{1,200})'/,
      /[ '"](?<path>\/[\w./@+-]{1,200})['"]?: (?:read-only file system|permission denied|failed to map segment)/,
    ],
    explains: ['net-cni-missing', 'runtime-cri-unavailable'],
    wordings: [
      {
        says: /read-only file system/,
        and: /\/var\/lib\/(?:etcd|kubelet|containerd|rancher|k0s)|\/etc\/(?:kubernetes|cni|rancher)|\/opt\/cni/,
        not: NOT_A_HOST_FOLDER,
      },
      {
        says: /read-only file system/,
        and: /errno 30|\b(?:mkdir|cp|mv|tar|install|touch|tee): /,
        not: NOT_A_HOST_FOLDER,
        weight: 'symptom',
      },
      { says: /: read-only file system/, not: NOT_A_HOST_FOLDER, weight: 'hint' },
      /fork\/exec \/(?:opt|var|usr\/local|run|tmp)\/\S{1,200}: permission denied/,
      {
        says: /exec:? "?\/pause"?: permission denied|sh: (?:(?:line )?\d{1,6}: )?\/(?:var\/)?tmp\/\S{1,200}\.sh: permission denied|failed to map segment from shared object/,
        weight: 'symptom',
      },
      // k3s unpacks these itself, and takes one that it may not run for one that is missing.
      { says: /exec: "k3s-(?:server|agent)": executable file not found/, weight: 'hint' },
      { says: /failed at step exec spawning \S{1,200} permission denied/, weight: 'hint' },
      hint(/\/opt\/cni\/bin\S{0,60} (?:permission denied|is not write?able)/),
      broad(
        /cannot (?:access|write to) (?:data|member|wal) directory|mkdir \/(?:var\/lib|etc|opt)\/\S{1,200} not a directory/,
      ),
      broad(/failed to create temporary directory\. ?in some cases/, { not: /no space/ }),
      broad(/bad interpreter: permission denied/),
    ],
  },
  'host-nm-cloud-setup': {
    kind: 'permanent',
    message:
      "NetworkManager's nm-cloud-setup is on. Its routing rules break pod networking, and k3s and RKE2 refuse to start.",
    fix: 'On {host|the host}, run `sudo systemctl disable nm-cloud-setup.service nm-cloud-setup.timer`, then reboot to clear its routes.',
    // Every start prints the check itself, so only its failure counts.
    wordings: [/is-enabled --quiet nm-cloud-setup\.service[^()]{0,30} \(code=exited, status=1\//],
  },
  'host-boot-image-mismatch': {
    kind: 'permanent',
    message: 'The boot image does not suit the release that it is updated to at first boot.',
    fix: 'Boot {host|the machines} from the image that this release of the installer names. For OpenShift and OKD, `openshift-install coreos print-stream-json` lists it.',
    wordings: [
      /setpriv: failed to parse reuid: '?rpm-ostree/,
      { says: /error running rpm-ostree rebase/, and: /unknown option|invalid refspec/, weight: 'symptom' },
    ],
  },
} satisfies Causes;
