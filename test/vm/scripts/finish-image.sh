#!/bin/sh
# mmdebstrap's last hook: makes the root in $1 a server that QEMU can boot, with its kernel beside it.
set -eu
cd "$1"
chroot . useradd --create-home --uid 1000 --user-group --shell /bin/bash --password '*' admin
echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >etc/sudoers.d/admin
chmod 440 etc/sudoers.d/admin

# QEMU hands each guest its keys as a systemd credential, so the image holds none.
rm -f etc/ssh/ssh_host_* var/lib/dbus/machine-id
: >etc/machine-id

echo guest >etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 guest\n' >etc/hosts
printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\nDNS=10.0.2.3\n' \
  >etc/systemd/network/eth0.network
printf '/dev/vda / ext4 defaults 0 0\n/dev/vdb none swap sw 0 0\n' >etc/fstab
chroot . systemctl -q enable systemd-networkd
# Each test starts the ones that it is about.
chroot . systemctl -q disable firewalld NetworkManager NetworkManager-wait-online
chroot . systemctl -q mask apt-daily.timer apt-daily-upgrade.timer systemd-firstboot.service
# The guest boots from the copy outside, and making another takes minutes of emulation.
echo update_initramfs=no >etc/initramfs-tools/update-initramfs.conf

mv ../repository srv/apt
rm -f etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/apt ./' >etc/apt/sources.list
cp -L vmlinuz initrd.img ..
