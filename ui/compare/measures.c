#include "ui/compare/measures.h"

#include "tables/cgroup.h"
#include "tables/disk.h"
#include "tables/ecc.h"
#include "tables/filesystem.h"
#include "tables/gpu.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/nfs.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"
#include "tables/tcp.h"

#define MIB 0x1p20
#define HEADLINE .is_headline = true

// clang-format off
const Topic all_topics[TOPIC_COUNT] = {
    {"system", &system_table, NULL, {
        {&system_busy_pct,               "CPU busy",             40, HEADLINE},
        {&system_system_pct,             "CPU in the kernel",    40},
        {&system_steal_pct,              "CPU stolen",           15},
        {&system_iowait_pct,             "CPU idle for I/O",     60},
        {&system_busiest_interrupt_pct,  "interrupts, busiest CPU", 50},
        {&system_cpu_pressure_pct,       "stalled for CPU",      40},
        {&system_io_pressure_pct,        "stalled for I/O",      30},
        {&system_load1,                  "load average",         10, HEADLINE},
        {&system_context_switches_per_s, "context switches",     100000},
        {&system_interrupts_per_s,       "interrupts",           100000},
        {&system_forks_per_s,            "forks",                500},
        {&system_threads,                "threads",              3000},
    }},
    {"memory", &memory_table, NULL, {
        {&memory_used_pct,               "memory used",          30, HEADLINE},
        {&memory_pressure_pct,           "stalled for memory",   10},
        {&memory_swap_used_bytes,        "swap used",            2048 * MIB},
        {&memory_swap_bytes_per_s,       "swapping",             5 * MIB},
        {&memory_major_faults_per_s,     "major page faults",    500},
        {&memory_refault_bytes_per_s,    "cache read again",     30 * MIB},
        {&memory_dirty_bytes,            "dirty pages",          2048 * MIB},
        {&memory_slab_unreclaimable_bytes, "kernel slab",        2048 * MIB},
        {&memory_oom_kills,              "OOM kills",            0.5},
    }},
    {"disk", &disk_table, &disk_name, {
        {&disk_busy_pct,                 "busy",                 40},
        {&disk_await_seconds,            "wait per request",     0.01, &disk_requests_per_s, 10},
        {&disk_queue_length,             "queue",                10},
        {&disk_requests_per_s,           "requests",             3000},
        {&disk_read_bytes_per_s,         "reads",                100 * MIB},
        {&disk_write_bytes_per_s,        "writes",               100 * MIB},
        {&disk_errors,                   "errors",               1},
    }},
    {"filesystem", &filesystem_table, &filesystem_mount, {
        {&filesystem_used_pct,           "space used",           40},
        {&filesystem_inodes_used_pct,    "inodes used",          40},
        {&filesystem_errors,             "errors",               1},
    }},
    {"nfs", &nfs_table, &nfs_mount, {
        {&nfs_rtt_seconds,               "round trip",           0.02, &nfs_operations_per_s, 1},
        {&nfs_operations_per_s,          "operations",           3000},
        {&nfs_read_bytes_per_s,          "reads",                50 * MIB},
        {&nfs_write_bytes_per_s,         "writes",               50 * MIB},
        {&nfs_retransmits_per_s,         "retransmits",          1},
    }},
    {"interface", &net_table, &net_name, {
        {&net_rx_bytes_per_s,            "received",             50 * MIB},
        {&net_tx_bytes_per_s,            "sent",                 50 * MIB},
        {&net_packets_per_s,             "packets",              200000},
        {&net_drops_per_s,               "drops",                100},
        {&net_errors_per_s,              "errors",               20},
    }},
    {"tcp", &tcp_table, NULL, {
        {&tcp_connections,               "TCP connections",      3000},
        {&tcp_passive_opens_per_s,       "TCP accepts",          2000},
        {&tcp_active_opens_per_s,        "TCP connects",         2000},
        {&tcp_failed_opens_per_s,        "TCP failed opens",     100},
        {&tcp_tx_segments_per_s,         "TCP segments sent",    200000},
        {&tcp_retransmit_pct,            "TCP retransmits",      3, &tcp_tx_segments_per_s, 100},
        {&tcp_listen_overflows_per_s,    "TCP accept overflows", 10},
        {&tcp_udp_rx_drops_per_s,        "UDP drops",            100},
    }},
    {"gpu", &gpu_table, &gpu_name, {
        {&gpu_busy_pct,                  "busy",                 40},
        {&gpu_memory_pct,                "memory used",          40},
        {&gpu_temperature_celsius,       "temperature",          30},
        {&gpu_errors,                    "errors",               1},
    }},
    {"ecc", &ecc_table, &ecc_controller, {
        {&ecc_corrected_errors,          "corrected errors",     10},
        {&ecc_uncorrected_errors,        "uncorrected errors",   0.5},
    }},
    {"limits", &limits_table, NULL, {
        {&limits_files_pct,              "open files, of limit", 50},
        {&limits_pids_pct,               "pids, of limit",       50},
        {&limits_conntrack_pct,          "conntrack, of limit",  50},
    }},
    // Their use of CPU and memory would repeat that of their programs, once for each ancestor.
    {"cgroup", &cgroup_table, &cgroup_path, {
        {&cgroup_throttled_time_pct,     "held by CPU quota",    50},
        {&cgroup_memory_limit_pct,       "memory, of limit",     60},
    }},
    {"program", &process_table, &task_name, {
        {&task_cpu_pct,                  "CPU",                  50},
        {&task_run_wait_pct,             "waiting for CPU",      150},
        {&task_res_bytes,                "memory",               1024 * MIB},
        {&task_read_bytes_per_s,         "reads",                30 * MIB},
        {&task_write_bytes_per_s,        "writes",               30 * MIB},
        {&task_major_faults_per_s,       "major page faults",    500},
        {&task_gpu_pct,                  "GPU",                  50},
        {&task_threads,                  "threads",              500},
    }},
};
// clang-format on

Rollup *topic_rollup(const Topic *topic)
{
    Rollup *rollup = rollup_new(topic->named_by);
    for (const Measure *measure = topic->measures; measure->field != NULL; measure++) {
        rollup_follow(rollup, measure->field);
    }
    return rollup;
}

bool topic_is_programs(const Topic *topic)
{
    return topic->table == &process_table;
}
