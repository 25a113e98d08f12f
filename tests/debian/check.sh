#!/bin/bash
# Usage: [SUITES="unit cli"] tests/debian/check.sh [root] [user] [tarball] [service]
# Does what a newcomer would, each time on a new minimal Debian of this machine's release and from
# this machine's mirrors. It needs root. It tests a clone of HEAD, so commit first.
# shellcheck disable=SC2317  # the steps are called by name
set -euo pipefail

steps=(root user tarball service)
top=$(cd "$(dirname "$0")/../.." && pwd)
boot_timeout_seconds=900

# Runs the shell line $2 with the folder $1 as the root. The mounts end with it. Not chroot, in
# which the tests could make no namespaces. The pids stay the host's, as the live tests need.
inside() {
    # shellcheck disable=SC2016  # for the inner shell to expand
    unshare --mount --propagation private sh -ec '
        mount --bind "$1" "$1"
        cd "$1"
        mount -t proc proc proc
        mount --rbind /sys sys
        mount --rbind /dev dev
        pivot_root . mnt
        umount --lazy /mnt
        exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 sh -ec "$2"
    ' - "$1" "$2" </dev/null
}

# Installs the packages after $1 there, and starts none of their services.
install_in() {
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
    inside "$1" "apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ${*:2} >/dev/null"
    rm "$1/usr/sbin/policy-rc.d"
}

make_base() {
    local release sources mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016  # for apt to expand
    sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u)
    mirror=$(awk -v release="$release" '$3 == release { print $2; exit }' <<<"$sources")
    unshare --mount --propagation private \
        debootstrap --variant=minbase "$release" "$work/base" "${mirror:?apt has no lists of Debian}" >/dev/null
    echo "$sources" >"$work/base/etc/apt/sources.list"
    apt-config dump | sed -n '/^Acquire::\(Check-\|https\?::\)/p' >"$work/base/etc/apt/apt.conf.d/host"
    echo force-unsafe-io >"$work/base/etc/dpkg/dpkg.cfg.d/throwaway"
    cp /etc/hosts "$work/base/etc"
    inside "$work/base" 'apt-get clean; rm -r /var/lib/apt/lists/*'
}

# Prints the pids of what runs in the new systems.
pids_inside() {
    local process
    for process in /proc/[0-9]*; do
        if [[ $process/root -ef $machine || $process/root -ef $work/base ]]; then
            echo "${process#/proc/}"
        fi
    done
}

end_processes_inside() {
    local pids
    while pids=$(pids_inside) && [[ $pids ]]; do
        # shellcheck disable=SC2086  # one word a pid
        kill -KILL $pids 2>/dev/null || true
        sleep 0.1
    done
}

clean_up() {
    trap '' HUP INT TERM
    jobs -p | xargs -r kill 2>/dev/null || true
    end_processes_inside
    rm -rf --one-file-system "$work"
}

new_machine() {
    end_processes_inside
    rm -rf --one-file-system "$machine"
    cp -a "$work/base" "$machine"
}

# Without a terminal, `run` prints one sample.
readme_commands="./build.sh run | grep UTILIZATION && ./build.sh check ${SUITES-}"

expect_no_server() {
    local pid
    for pid in $(pids_inside); do
        echo "Left running: $pid, $(<"/proc/$pid/comm")"
        return 1
    done
    # shellcheck disable=SC2016  # for the inner shell to expand
    inside "$machine" '[ ! -e /usr/sbin/policy-rc.d ]
        [ ! -e /var/lib/usetop-pending-services ]
        [ -z "$(find /etc/rc2.d -name "S*postgresql" -o -name "S*prometheus*")" ]'
}

step_root() {
    git clone -q "$clone" "$machine/root/usetop"
    inside "$machine" "cd /root/usetop && $readme_commands"
    expect_no_server
}

step_user() {
    install_in "$machine" sudo
    echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$machine/etc/sudoers.d/newcomer"
    inside "$machine" 'useradd --create-home newcomer'
    git clone -q --no-hardlinks "$clone" "$machine/home/newcomer/usetop"
    inside "$machine" "chown -R newcomer: /home/newcomer
        su --login newcomer -c 'cd usetop && $readme_commands &&
            sudo make -s -C build install && cd / && usetop --version'"
    expect_no_server
}

step_tarball() {
    "$clone/build.sh"
    make -s -C "$clone/build" dist
    mkdir "$machine/root/usetop"
    tar -xzf "$clone"/build/usetop-*.tar.gz -C "$machine/root/usetop" --strip-components=1
    inside "$machine" 'cd /root/usetop
        ./build.sh run | grep UTILIZATION
        if command -v autoconf || command -v automake || command -v git; then exit 1; fi
        ./build.sh deb'
    cp "$machine"/root/usetop/build/deb/usetop_*.deb "$work/usetop.deb"

    new_machine
    cp "$work/usetop.deb" "$machine/tmp"
    install_in "$machine" /tmp/usetop.deb
    inside "$machine" 'cd /
        usetop --task-reader bpf | grep UTILIZATION
        usetop profile -t 1 >/dev/null
        su nobody -s /bin/sh -c usetop | grep UTILIZATION
        TERM=xterm script -qec "stty rows 24 cols 80; usetop -d 0.1 -n 3" /dev/null | grep -c Overview'
}

# Boots the disk, in which service.sh runs its function $1 and switches the machine off.
boot() {
    local options="root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 mitigations=off no_timer_check
        nowatchdog systemd.mask=serial-getty@ttyS0.service systemd.setenv=PHASE=$1"
    # Without --foreground, Ctrl-C would not reach QEMU.
    timeout --foreground "$boot_timeout_seconds" \
        qemu-system-x86_64 -accel tcg -cpu Nehalem -m 1024 -nodefaults \
        -nic none -display none -no-reboot -serial "file:$work/console" -serial stdio \
        -kernel "$work"/kernel/boot/vmlinuz-* -append "${options//$'\n'/ }" \
        -drive "file=$work/disk,format=raw,if=none,id=disk,cache=unsafe" \
        -device nvme,drive=disk,serial=disk </dev/null | tee "$work/said"
    grep -q "^passed $1" "$work/said" || {
        tail -n 30 "$work/console"
        return 1
    }
}

# Debian's cloud kernel has NVMe and ext4 built in, so it needs no initial RAM disk.
unpack_kernel() {
    # shellcheck disable=SC2016  # for the inner shell to expand
    inside "$machine" 'cd /tmp
        apt-get download -qq $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/.*Depends: //p")'
    dpkg-deb --extract "$machine"/tmp/linux-image-*.deb "$work/kernel"
}

# The guest has no network, so it gets a repository on its disk.
offer_only_atop() {
    inside "$machine" 'cd /srv
        apt-get download -qq atop
        apt-cache show --no-all-versions atop | sed "s|^Filename: .*/|Filename: |" >Packages
        echo "deb [trusted=yes] file:/srv ./" >/etc/apt/sources.list
        rm -r /var/lib/apt/lists/*'
}

step_service() {
    cp "$("$clone/build.sh" deb)" "$machine/root/usetop.deb"
    # The package goes again, and leaves its dependencies.
    install_in "$machine" systemd-sysv jq /root/usetop.deb
    inside "$machine" 'dpkg --purge usetop && userdel usetop'
    unpack_kernel
    offer_only_atop
    cp "$clone/tests/debian/service.sh" "$clone"/build-aux/{install-packages,packages} "$machine/root"
    cp "$clone/tests/debian/check-usetop.service" "$machine/etc/systemd/system"
    inside "$machine" 'systemctl -q enable check-usetop.service'
    mkfs.ext4 -q -d "$machine" "$work/disk" 2G
    boot first_boot
    boot second_boot
}

for step in "$@"; do
    if [[ " ${steps[*]} " != *" $step "* ]]; then
        echo "There is no step '$step'; choose from ${steps[*]}" >&2
        exit 1
    fi
done
(($# == 0)) || steps=("$@")
if ((EUID != 0)); then
    echo "$0 needs root" >&2
    exit 1
fi

"$top/build-aux/install-packages" debian
# Not in /tmp, which is often small, or without devices and setuid.
work=$(mktemp -d "${TMPDIR:-/var/tmp}/usetop-debian.XXXXXX")
clone=$work/usetop
machine=$work/machine
trap clean_up EXIT

git clone -q --no-hardlinks "$top" "$clone"
make_base
for step in "${steps[@]}"; do
    echo "== $step"
    start=$SECONDS
    new_machine
    "step_$step"
    echo "== $step passed in $((SECONDS - start)) s"
done
