# As root in a guest: makes it answer to slipway as a minimal RHEL 10 would.
rm "$(modinfo -n br_netfilter)"
depmod

mkdir -p /etc/yum.repos.d /etc/dnf/vars
printf '[local]\nname=local\nbaseurl=file:///srv/rpm\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
echo 10 >/etc/dnf/vars/releasever
# Whatever is installed from now on came through dnf.
rm /etc/apt/sources.list /usr/bin/apt-get

rm /etc/os-release
cat >/etc/os-release <<'END'
ID=rocky
ID_LIKE="rhel centos fedora"
VERSION_ID=10.0
PRETTY_NAME="Debian posing as Rocky Linux 10"
END
echo 'Defaults secure_path=/sbin:/bin:/usr/sbin:/usr/bin' >/etc/sudoers.d/path
systemctl -q enable --now firewalld NetworkManager
