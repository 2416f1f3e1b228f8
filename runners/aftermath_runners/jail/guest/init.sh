#!/bin/busybox sh
# The guest's first process. It boots as far as it can without a job, is saved there, and runs one job once restored.
set -e
trap 'busybox poweroff -f' EXIT
busybox mkdir -p /proc /sys /dev /system /world /devices/shm
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
for module in /modules/*; do [ ! -e "$module" ] || insmod "$module"; done
rm -rf /modules
hostname world
job=/sys/fs/cgroup/job
echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir $job
echo 1 >$job/memory.oom.group
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /devices
ln -s /proc/self/fd /devices/fd
ln -s fd/0 /devices/stdin
ln -s fd/1 /devices/stdout
ln -s fd/2 /devices/stderr
mkfifo -m 666 /output

# Every IPv4 packet leaves by eth0, loopback's too, since the host serves some of loopback's ports.
sysctl -qw net.ipv4.conf.all.route_localnet=1 net.ipv4.conf.all.accept_local=1
sysctl -qw net.ipv6.conf.eth0.accept_ra=0 net.ipv6.conf.eth0.addr_gen_mode=1
ip link set lo up
ip link set eth0 arp off mtu 65520 up
ip route add default dev eth0 src 127.0.0.1
ip rule add pref 1 iif lo table main
ip rule add pref 2 table local
ip rule del pref 0
ip -6 address add fd00::5/128 dev eth0
ip -6 route add default dev eth0

until [ -e /dev/vport*p2 ]; do usleep 10000; done
exec 3<>"$(echo /dev/vport*p1)" 4<>"$(echo /dev/vport*p2)"
# What the kernel has put off would otherwise be done again in every guest.
sleep 1.2
echo ready >&3
until read -r now <&3; do usleep 10000; done

date -s "@$now" >/dev/null
mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144,access=any,cache=loose,ro,nosuid,nodev system /system
. /system/job/run
