#!/bin/bash
# The life of the package and its service under a real systemd, in the guest that check.sh boots.
# shellcheck disable=SC2317  # the phases are called by name
set -eEuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl -n 20 -u $unit' ERR

unit=usetop-record.service
archive=/var/log/usetop
most_exposure_tenths=35
patience_seconds=120

property() { systemctl show --value -p "$1" "${2-$unit}"; }
replay() { usetop --from -1h -b --format json "$@"; }
sample_count() { { replay 2>/dev/null || true; } | wc -l; }
status_of_recorder() { awk -v key="$1:" '$1 == key { print $2 }' "/proc/$(property MainPID)/status"; }

# Fails, showing the difference, unless the texts are equal.
expect() { diff <(echo "$1") <(echo "$2"); }

expect_off() {
    expect disabled "$(property UnitFileState "$1")"
    expect 0 "$(property ActiveEnterTimestampMonotonic "$1")"
}

wait_for_new_samples() {
    local wanted=$(($(sample_count) + 3)) deadline=$((SECONDS + patience_seconds))
    until (($(sample_count) >= wanted)); do
        ((SECONDS < deadline))
        sleep 1
    done
}

# What the last sample of the recording $1 could read.
reach_of() {
    usetop --replay "$1" -b --format json --tables collector,filesystem | tail -n 1 |
        jq -cM '(.collector[] | [.name, .state, .method, .reason]),
            (.filesystem[] | [.mount, .read_only])'
}

check_hardening() {
    expect "" "$(systemd-analyze verify --man=no $unit 2>&1)"
    systemd-analyze security --threshold=$most_exposure_tenths $unit | tail -n 1
    expect "$(id -u usetop)" "$(status_of_recorder Uid)"
    expect "1 2" "$(status_of_recorder NoNewPrivs) $(status_of_recorder Seccomp)"
    expect $'700 usetop\n600 usetop' "$(stat -c '%a %U' $archive $archive/* | uniq)"
}

# With the expensive readings too, which need the most.
check_it_sees_what_root_does() {
    local record="record --task-reader bpf --tables cpu,open_file,socket,tcp_traffic,sensor"
    # At Debian's 3, hardware counters need CAP_SYS_ADMIN.
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    mkdir /run/systemd/system/$unit.d
    printf '%s\n' '[Service]' ExecStart= "ExecStart=/usr/bin/usetop $record $archive/" \
        >/run/systemd/system/$unit.d/override.conf
    systemctl daemon-reload
    systemctl restart $unit
    wait_for_new_samples
    # shellcheck disable=SC2086  # several words
    usetop $record -n 3 /root/as-root.rec
    reach_of $archive
    expect "$(reach_of /root/as-root.rec)" "$(reach_of $archive)"
}

check_an_upgrade_restarts_it() {
    local before
    before=$(property MainPID)
    dpkg -i /root/usetop.deb
    [[ $(property MainPID) != "$before" ]]
    wait_for_new_samples
}

check_install_packages_spares_our_own_service() {
    printf '%s\n' '[Service]' 'ExecStart=/bin/sleep infinity' >/etc/systemd/system/atop.service
    systemctl start atop
    /root/install-packages peers
    expect active "$(property ActiveState atop)"
    [[ ! -e /usr/bin/atop ]]
    systemctl stop atop
    rm /etc/systemd/system/atop.service
    systemctl daemon-reload
}

check_install_packages_starts_nothing() {
    /root/install-packages peers
    for service in atop.service atopacct.service atop-rotate.timer; do
        expect_off $service
    done
}

first_boot() {
    dpkg -i /root/usetop.deb
    expect_off $unit
    systemctl enable --now $unit
    wait_for_new_samples
    expect systemd "$(replay -p 1 | tail -n 1 | jq -r '.process[0].name')"
    check_hardening
    check_it_sees_what_root_does
    check_an_upgrade_restarts_it
    sed -i '/^peers .* atop /!d' /root/packages
    check_install_packages_spares_our_own_service
    check_install_packages_starts_nothing
    sample_count >/root/samples
}

second_boot() {
    wait_for_new_samples
    (($(sample_count) > $(</root/samples)))
    journalctl -u $unit
    expect 0 "$(property NRestarts)"
    dpkg --remove usetop
    expect inactive "$(property ActiveState)"
    ls $archive/*.rec
    dpkg --purge usetop
    expect "" "$(find /etc /usr /var -name 'usetop*')"
}

"$PHASE"
echo "passed $PHASE"
