#include "analysis/figures.h"

#include "diagnose/culprits/blame.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/filesystem.h"
#include "tables/kernel_message.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/nfs.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"
#include "tables/tcp.h"
#include "time/period.h"

#include <syslog.h>

enum { LISTED_PROCESSES = 3, QUOTED_BYTES = 60 };

static void separate(Buffer *out)
{
    buffer_append_string(out, out->length > 0 ? ", " : "");
}

// "busy 46%". These leave out what is unknown, and return whether it is known.
static bool add(Buffer *out, const char *label, const Reading *reading, const Field *field)
{
    const bool is_known = reading_knows(reading, field);
    if (is_known) {
        separate(out);
        buffer_printf(out, "%s %s", label, FIGURE(reading, *field));
    }
    return is_known;
}

// "sda busy 46%"
static void add_named(Buffer *out, const Reading *reading, const Field *name, const char *label,
                      const Field *field)
{
    if (reading_knows(reading, field)) {
        NumberText storage;
        separate(out);
        buffer_printf(out, "%s %s %s", format_field(reading, name, &storage), label,
                      FIGURE(reading, *field));
    }
}

static const Reading *highest(const Sample *period, const Field *field)
{
    return leaders_of_all(period, field->table, field).items[0].reading;
}

bool describe_load(Buffer *out, const Sample *period)
{
    const Reading *system = sample_only(period, &system_table);
    if (reading_knows(system, &system_load15)) {
        buffer_printf(out, "load %.2f %.2f %.2f", reading_number(system, &system_load1),
                      reading_number(system, &system_load5),
                      reading_number(system, &system_load15));
    }
    add(out, "CPUs", system, &system_cpus);
    add(out, "runnable", system, &system_run_queue);
    add(out, "CPU pressure", system, &system_cpu_pressure_pct);
    return reading_knows(system, &system_busy_pct);
}

bool describe_kernel_log(Buffer *out, const Sample *period)
{
    const Readings *messages = sample_table(period, &kernel_message_table);
    for (size_t index = messages->count; index-- > 0;) {
        const Reading *message = &messages->items[index];
        if (row_signed(message->now, KERNEL_MESSAGE_LEVEL) <= LOG_ERR) {
            NumberText storage;
            const char *text = format_field(message, &kernel_message_text, &storage);
            buffer_printf(out, "last error %s ago: %.*s%s",
                          FIGURE(message, kernel_message_age_seconds), QUOTED_BYTES, text,
                          strlen(text) > QUOTED_BYTES ? "..." : "");
            return true;
        }
    }
    buffer_append_string(out, messages->is_present ? "no errors in the log" : "");
    return messages->is_present;
}

bool describe_overall(Buffer *out, const Sample *period)
{
    const Reading *system = sample_only(period, &system_table);
    add(out, "container's CPU limit used", cgroup_own_container_in(period), &cgroup_cpu_limit_pct);
    const bool is_seen = add(out, "user", system, &system_user_pct);
    add(out, "system", system, &system_system_pct);
    add(out, "idle", system, &system_idle_pct);
    add(out, "iowait", system, &system_iowait_pct);
    add(out, "steal", system, &system_steal_pct);
    add(out, "switches", system, &system_context_switches_per_s);
    return is_seen;
}

bool describe_balance(Buffer *out, const Sample *period)
{
    const Readings *cpus = sample_table(period, &cpu_table);
    const Reading *busiest = NULL;
    const Reading *idlest = NULL;
    for (size_t index = 0; index < cpus->count; index++) {
        const Reading *cpu = &cpus->items[index];
        const double busy = reading_number(cpu, &cpu_busy_pct);
        if (!isnan(busy)) {
            busiest = busy <= reading_number(busiest, &cpu_busy_pct) ? busiest : cpu;
            idlest = busy > reading_number(idlest, &cpu_busy_pct) ? idlest : cpu;
        }
    }
    if (busiest != NULL) {
        buffer_printf(out, "busiest %s (CPU %s), idlest %s", FIGURE(busiest, cpu_busy_pct),
                      FIGURE(busiest, cpu_cpu), FIGURE(idlest, cpu_busy_pct));
        add(out, "interrupts up to", sample_only(period, &system_table),
            &system_busiest_interrupt_pct);
    }
    return busiest != NULL;
}

bool describe_processes(Buffer *out, const Sample *period)
{
    const Readings *processes = sample_table(period, &process_table);
    Leaders busiest = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (!is_pool(process)) {
            leaders_offer(&busiest, process, reading_number(process, &task_cpu_pct));
        }
    }
    for (size_t index = 0; index < busiest.count && index < LISTED_PROCESSES; index++) {
        const Reading *process = busiest.items[index].reading;
        if (busiest.items[index].score >= 0.05) {
            add(out, task_called(process).who, process, &task_cpu_pct);
        }
    }
    add(out, "forks", sample_only(period, &system_table), &system_forks_per_s);
    return processes->count > 0 && processes->seconds > 0;
}

bool describe_disks(Buffer *out, const Sample *period)
{
    const Reading *disk = highest(period, &disk_busy_pct);
    const bool is_seen = !isnan(sample_number(period, &system_busiest_disk_pct));
    buffer_append_string(out, is_seen && disk == NULL ? "all idle" : "");
    add_named(out, disk, &disk_name, "busy", &disk_busy_pct);
    add(out, "await", disk, &disk_await_seconds);
    add(out, "queue", disk, &disk_queue_length);
    add(out, "read", disk, &disk_read_bytes_per_s);
    add(out, "write", disk, &disk_write_bytes_per_s);
    const Reading *nfs = highest(period, &nfs_queue_length);
    add_named(out, nfs, &nfs_mount, "round trip", &nfs_rtt_seconds);
    add_named(out, fullest_filesystem(period), &filesystem_mount, "used", &filesystem_used_pct);
    return is_seen;
}

bool describe_memory(Buffer *out, const Sample *period)
{
    const Reading *memory = sample_only(period, &memory_table);
    add(out, "container's limit used", cgroup_own_container_in(period), &cgroup_memory_limit_pct);
    const bool is_seen = add(out, "available", memory, &memory_available_bytes);
    if (is_seen) {
        buffer_printf(out, " of %s", FIGURE(memory, memory_total_bytes));
    }
    add(out, "cache", memory, &memory_cache_bytes);
    if (reading_number(memory, &memory_swap_total_bytes) > 0) {
        add(out, "swapping", memory, &memory_swap_bytes_per_s);
    }
    add(out, "refaults", memory, &memory_refault_bytes_per_s);
    add(out, "OOM kills", memory, &memory_oom_kills);
    return is_seen;
}

bool describe_interfaces(Buffer *out, const Sample *period)
{
    const Reading *link = highest(period, &net_drops_per_s);
    const Reading *busiest = highest(period, &net_bytes_per_s);
    // A link that loses much matters more than the one that carries most.
    link = reading_number(link, &net_drops_per_s) >= 1 ? link : busiest;
    const Readings *links = sample_table(period, &net_table);
    const bool is_seen = links->count > 0 && links->seconds > 0;
    buffer_append_string(out, is_seen && link == NULL ? "all idle" : "");
    add_named(out, link, &net_name, "in", &net_rx_bytes_per_s);
    add(out, "out", link, &net_tx_bytes_per_s);
    add(out, "busy", link, &net_busy_pct);
    add(out, "drops", link, &net_drops_per_s);
    add(out, "errors", link, &net_errors_per_s);
    return is_seen;
}

bool describe_tcp(Buffer *out, const Sample *period)
{
    const Reading *tcp = sample_only(period, &tcp_table);
    const Field *const losses[] = {&tcp_listen_overflows_per_s, &tcp_udp_rx_drops_per_s};
    const char *const labels[] = {"listen overflows", "UDP drops"};
    for (size_t index = 0; index < LENGTH_OF(losses); index++) {
        if (reading_number(tcp, losses[index]) > 0) {
            add(out, labels[index], tcp, losses[index]);
        }
    }
    const bool is_seen = add(out, "retransmits", tcp, &tcp_retransmits_per_s);
    add(out, "accepts", tcp, &tcp_passive_opens_per_s);
    add(out, "connects", tcp, &tcp_active_opens_per_s);
    add(out, "established", tcp, &tcp_connections);
    return is_seen;
}

bool describe_overview(Buffer *out, const Sample *period)
{
    const Readings *processes = sample_table(period, &process_table);
    Leaders sizes = {};
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        leaders_offer(&sizes, process,
                      has_ended(process) ? 0 : reading_number(process, &task_res_bytes));
    }
    const Reading *largest = sizes.items[0].reading;
    add(out, "threads", sample_only(period, &system_table), &system_threads);
    add(out, "open files", sample_only(period, &limits_table), &limits_files);
    if (largest != NULL) {
        separate(out);
        buffer_printf(out, "largest %s %s", task_called(largest).who,
                      FIGURE(largest, task_res_bytes));
    }
    return processes->count > 0;
}
