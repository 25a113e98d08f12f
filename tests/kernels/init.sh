#!/bin/busybox sh
# The guest's first process. It sets the machine up, then runs each line that comes over the second
# serial port, and answers with the output, a record separator and the exit status.
# shellcheck shell=dash
/bin/busybox --install -s /bin
export PATH=/bin:/sbin LANG=C.UTF-8 DM_DISABLE_UDEV=1
mkdir -p /proc /sys /tmp /mnt
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo '+cpu +cpuset +memory +io +pids' >/sys/fs/cgroup/cgroup.subtree_control
for module in /modules/*.ko; do
    insmod "$module"
done
rm -r /modules

exec </dev/ttyS1 >/dev/ttyS1 2>&1
stty raw -echo
# Only children use the port. A child that ends, stops or goes on interrupts the shell's own reads
# and writes there, and `read`, `echo` and `printf` then give up.
while printf '\036%d\n' $? >>/answer && cat /answer && line=$(head -n 1); do
    eval "$line" </dev/null >/answer 2>&1
done
