// Recordings name each column with its table, kind and raw unit, and a reader skips what it does
// not have. So a column that was released has to stay, or old recordings lose it without a word.
#include "tables/catalog.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Add new columns at each release. Never change or remove one.
static const struct {
    const char *table;
    unsigned kind; // this and the unit are the numbers of docs/contributing/recording-format.md
    unsigned unit;
    const char *names;
} released[] = {
    {"system", 5, 0, "hostname kernel"},
    {"system", 2, 0, "cpus running blocked threads"},
    {"system", 0, 0, "interrupts softirqs context_switches forks lost_exits"},
    {"system", 2, 1, "load1 load5 load15"},
    {"system", 0, 13, "cpu_stall io_stall io_full_stall irq_stall"},
    {"cpu", 3, 0, "cpu"},
    {"cpu", 0, 11, "user nice system idle iowait irq softirq steal guest guest_nice"},
    {"cpu", 3, 4, "frequency max_frequency"},
    {"cpu", 0, 0,
     "core_throttles package_throttles cycles instructions branches branch_misses cache_references "
     "cache_misses"},
    {"memory", 2, 7,
     "total free available buffers cached shared active inactive anonymous mapped unevictable "
     "dirty writeback slab slab_reclaimable kernel_stacks page_tables committed commit_limit "
     "corrupted swap_total swap_free swap_cached zswap_pool zswap_stored transparent_huge"},
    {"memory", 2, 0, "huge_pages huge_pages_free"},
    {"memory", 3, 7, "huge_page_size"},
    {"memory", 2, 5, "zfs_cache zfs_cache_floor"},
    {"memory", 0, 7, "paged_in paged_out"},
    {"memory", 0, 8, "swapped_in swapped_out zswapped_in zswapped_out refaulted"},
    {"memory", 0, 0,
     "faults major_faults freed background_scans direct_scans stolen all_scans all_stolen "
     "allocation_stalls compaction_stalls oom_kills"},
    {"memory", 0, 13, "stall full_stall"},
    {"disk", 5, 0, "name mapper_name below backing_file"},
    {"disk", 3, 0, "major minor kind rotational"},
    {"disk", 0, 0, "reads reads_merged writes writes_merged discards discards_merged flushes"},
    {"disk", 0, 6, "read written discarded"},
    {"disk", 1, 12, "read_time write_time busy_time queue_time discard_time flush_time"},
    {"disk", 2, 0, "in_flight missing_members"},
    {"disk", 1, 0, "errors timeouts"},
    {"net", 5, 0, "name qdisc kind"},
    {"net", 3, 0, "index up half_duplex outer"},
    {"net", 0, 5, "rx tx"},
    {"net", 0, 0,
     "rx_packets rx_errors rx_drops rx_fifo_errors rx_frame_errors rx_compressed rx_multicast "
     "tx_packets tx_errors tx_drops tx_fifo_errors collisions carrier_errors tx_compressed "
     "rx_missed"},
    {"net", 1, 0, "qdisc_drops qdisc_overlimits"},
    {"net", 2, 5, "qdisc_backlog"},
    {"net", 3, 5, "mtu"},
    {"net", 3, 9, "speed"},
    {"tcp", 0, 0,
     "active_opens passive_opens failed_opens resets rx_segments tx_segments retransmits rx_errors "
     "tx_resets listen_overflows listen_drops syn_queue_drops syn_retransmits timeouts "
     "buffer_drops memory_aborts udp_rx udp_tx udp_no_port udp_rx_errors udp_rx_drops "
     "udp_tx_drops"},
    {"tcp", 2, 0,
     "connections all_sockets sockets orphans time_waits udp_sockets raw_sockets fragment_queues"},
    {"tcp", 2, 8, "memory udp_memory"},
    {"softnet", 3, 0, "cpu"},
    {"softnet", 1, 0, "packets drops squeezes steered flow_limits"},
    {"softnet", 2, 0, "backlog"},
    {"irq", 5, 0, "name device controller affinity"},
    {"irq", 3, 0, "kind"},
    {"irq", 0, 0, "count"},
    {"irq_cpu", 5, 0, "name"},
    {"irq_cpu", 3, 0, "cpu"},
    {"irq_cpu", 0, 0, "count"},
    {"process", 3, 0,
     "pid tid state last_cpu allowed_cpus priority nice exited ppid kernel uid open_files_limit "
     "exit_status"},
    {"process", 3, 11, "start_time"},
    {"process", 5, 0, "name wait_channel user command cgroup_lines cgroup"},
    {"process", 0, 13, "run_time run_wait block_delay swapin_delay reclaim_delay"},
    {"process", 0, 11, "user_time system_time children_time"},
    {"process", 0, 0,
     "minor_faults major_faults switches voluntary_switches forced_switches children_faults"},
    {"process", 0, 7, "read written cancelled children_read children_written"},
    {"process", 3, 12, "blocked_since"},
    {"process", 2, 0, "threads open_files exits"},
    {"process", 2, 8, "resident shared"},
    {"process", 2, 7, "virtual"},
    {"process", 0, 5, "tcp_received tcp_sent"},
    {"thread", 3, 0, "pid tid state last_cpu allowed_cpus priority nice exited"},
    {"thread", 3, 11, "start_time"},
    {"thread", 5, 0, "name wait_channel"},
    {"thread", 0, 13, "run_time run_wait block_delay swapin_delay reclaim_delay"},
    {"thread", 0, 11, "user_time system_time"},
    {"thread", 0, 0, "minor_faults major_faults switches voluntary_switches forced_switches"},
    {"thread", 0, 7, "read written cancelled"},
    {"thread", 3, 12, "blocked_since"},
    {"cgroup", 5, 0, "path parent name unit container pod"},
    {"cgroup", 3, 0, "depth own own_container cpuset pids_max pids_limit reads_max writes_max"},
    {"cgroup", 0, 13,
     "cpu_time throttled_time cpu_some cpu_full memory_some memory_full io_some io_full "
     "read_max_time write_max_time reads_max_time writes_max_time"},
    {"cgroup", 0, 0,
     "periods throttled_periods limit_hits oom_kills major_faults reads writes refused_forks"},
    {"cgroup", 2, 5, "memory inactive_file anonymous file dirty swap"},
    {"cgroup", 0, 8, "refaults"},
    {"cgroup", 0, 5, "read written"},
    {"cgroup", 2, 0, "pids"},
    {"cgroup", 3, 3, "cpu_quota cpu_limit"},
    {"cgroup", 3, 5, "memory_max memory_high memory_limit read_max write_max"},
    {"filesystem", 5, 0, "mount device type"},
    {"filesystem", 3, 0, "read_only"},
    {"filesystem", 2, 5, "size used available"},
    {"filesystem", 2, 0, "inodes_used inodes_free"},
    {"filesystem", 0, 0, "errors"},
    {"filesystem", 3, 12, "asked_at silent_since"},
    {"open_file", 3, 0, "pid deleted"},
    {"open_file", 5, 0, "name mount path"},
    {"open_file", 2, 6, "size"},
    {"socket", 3, 0, "kind state port uid inode pid"},
    {"socket", 5, 0, "local peer name"},
    {"socket", 2, 0, "accept_queue backlog"},
    {"socket", 2, 5, "receive_queue send_queue receive_buffer"},
    {"socket", 1, 0, "drops segments_out retransmits"},
    {"socket", 0, 5, "received sent"},
    {"socket", 3, 13, "round_trip"},
    {"tcp_traffic", 0, 5, "received sent stray_received stray_sent"},
    {"swap", 5, 0, "name type"},
    {"swap", 2, 7, "size used"},
    {"swap", 3, 0, "priority"},
    {"swap", 2, 5, "zram_stored zram_memory"},
    {"numa", 3, 0, "node"},
    {"numa", 5, 0, "cpu_list"},
    {"numa", 2, 0, "cpus"},
    {"numa", 0, 11, "busy not_busy"},
    {"numa", 2, 7, "total free file anonymous"},
    {"numa", 0, 0, "local remote misses foreign"},
    {"sensor", 5, 0, "chip label"},
    {"sensor", 3, 2, "temperature high critical"},
    {"sensor", 3, 0, "fan"},
    {"sensor", 3, 3, "power"},
    {"sensor", 0, 3, "energy"},
    {"limits", 2, 0, "files files_max tasks pid_max threads_max conntrack conntrack_max"},
    {"kernel_message", 3, 13, "time"},
    {"kernel_message", 3, 0, "level victim_pid oom_report"},
    {"kernel_message", 5, 0, "text victim_name oom_cgroup"},
    {"collector", 5, 0, "name method reason advice"},
    {"collector", 3, 0, "state"},
    {"collector", 0, 13, "cpu_time"},
    {"collector", 3, 12, "slowed_to"},
};

static bool has_column(const TableType *table, Span name, unsigned kind, unsigned unit)
{
    for (ColumnId id = 0; table != NULL && id < table->column_count; id++) {
        const Column *column = &table->columns[id];
        if (span_equals(name, column->name)) {
            return column->kind == kind && column->unit == unit;
        }
    }
    return false;
}

static void every_released_column_is_still_read(void **)
{
    for (size_t index = 0; index < LENGTH_OF(released); index++) {
        const TableType *table = table_named(span_of(released[index].table));
        Span names = span_of(released[index].names);
        for (Span name; span_take_until(&names, ' ', &name);) {
            if (!has_column(table, name, released[index].kind, released[index].unit)) {
                fail_msg("recordings hold %s.%.*s, which has changed", released[index].table,
                         (int)name.length, name.bytes);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_released_column_is_still_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
