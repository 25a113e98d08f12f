#include "ui/views/screens.h"

#include "tables/cgroup.h"
#include "tables/checklist.h"
#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/gpu.h"
#include "tables/irq.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/netns.h"
#include "tables/nfs.h"
#include "tables/softnet.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tables/tcp.h"

// The kernel does not say which task an interrupt served, only which of its own threads do the
// work that interrupts put off.
static bool serves_interrupts(const Reading *task)
{
    static const char *const prefixes[] = {"ksoftirqd/", "irq/", "napi/", "ktimers/", "irq_work/"};
    const char *name = reading_text(task, &task_name);
    for (size_t index = 0; name != NULL && index < LENGTH_OF(prefixes); index++) {
        if (span_starts_with(span_of(name), prefixes[index])) {
            return reading_number(task, &task_kernel) != 0;
        }
    }
    return false;
}

// clang-format off
const Screen *const all_screens[] = {
    &overview_screen,
    &cpu_screen,
    &memory_screen,
    &disk_screen,
    &network_screen,
    &checklist_screen,
    &irq_screen,
    &threads_screen,
    &cgroups_screen,
    &gpu_screen,
    NULL,
};

const Screen overview_screen = {
    "overview", "Overview", '1',
    .shows_use_summary = true,
    .task_columns = {
        {&task_user, 2}, {&task_priority, 8}, {&task_nice, 8}, {&task_state, 2},
        {&task_last_cpu, 4}, {&task_threads, 9}, {&task_cpu_pct, 1}, {&task_run_wait_pct, 2},
        {&task_memory_pct, 7}, {&task_res_bytes, 1}, {&task_shared_bytes, 8}, {&task_virt_bytes, 5},
        {&task_read_bytes_per_s, 3}, {&task_write_bytes_per_s, 3}, {&task_cpu_time_seconds, 6},
    },
    .task_order = &task_cpu_pct,
};

const Screen cpu_screen = {
    "cpu", "CPU", '2',
    .tables = {&system_table, &cpu_table},
    .task_columns = {
        {&task_user, 2}, {&task_priority, 6}, {&task_nice, 5}, {&task_state, 2},
        {&task_last_cpu, 2}, {&task_threads, 7}, {&task_cpu_pct, 1}, {&task_user_pct, 3},
        {&task_system_pct, 3}, {&task_run_wait_pct, 1}, {&task_switches_per_s, 5},
        {&task_lifetime_cpu_pct, 8}, {&task_children_cpu_pct, 9}, {&task_cpu_time_seconds, 4},
    },
    .task_order = &task_cpu_pct,
};

const Screen memory_screen = {
    "memory", "Memory", '3',
    .tables = {&memory_table},
    .task_columns = {
        {&task_user, 2}, {&task_state, 4}, {&task_res_bytes, 1}, {&task_pss_bytes, 2},
        {&task_swap_bytes, 2}, {&task_memory_pct, 2}, {&task_shared_bytes, 4},
        {&task_virt_bytes, 3}, {&task_res_growth_bytes_per_s, 3},
        {&task_minor_faults_per_s, 5}, {&task_major_faults_per_s, 2}, {&task_swapin_delay_pct, 7},
        {&task_reclaim_delay_pct, 7}, {&task_cpu_pct, 6},
    },
    .task_order = &task_res_bytes,
};

const Screen disk_screen = {
    "disk", "Disk", '4',
    .tables = {&disk_table, &nfs_table},
    .task_columns = {
        {&task_user, 2}, {&task_state, 2}, {&task_io_bytes_per_s, 1}, {&task_read_bytes_per_s, 1},
        {&task_write_bytes_per_s, 1}, {&task_cancelled_write_bytes_per_s, 6},
        {&task_block_delay_pct, 3}, {&task_major_faults_per_s, 5}, {&task_cpu_pct, 4},
    },
    .task_order = &task_io_bytes_per_s,
};

const Screen network_screen = {
    "network", "Network", '5',
    .tables = {&net_table, &tcp_table, &netns_link_table, &netns_table},
    .task_columns = {
        {&task_user, 2}, {&task_state, 2}, {&task_last_cpu, 5}, {&task_tcp_bytes_per_s, 1},
        {&task_tcp_rx_bytes_per_s, 1}, {&task_tcp_tx_bytes_per_s, 1}, {&task_cpu_pct, 1},
        {&task_system_pct, 3}, {&task_run_wait_pct, 4}, {&task_switches_per_s, 4},
        {&task_res_bytes, 6},
    },
    .task_order = &task_tcp_bytes_per_s,
    .short_title = "Net",
};

const Screen checklist_screen = {
    "60s", "60s", '6',
};

const Screen irq_screen = {
    "irq", "IRQ", '7',
    .tables = {&irq_table, &softnet_table},
    .task_columns = {
        {&task_priority, 3}, {&task_state, 2}, {&task_last_cpu, 1}, {&task_cpu_pct, 1},
        {&task_run_wait_pct, 2}, {&task_switches_per_s, 2}, {&task_cpu_time_seconds, 3},
    },
    .task_order = &task_cpu_pct,
    .lists_task = serves_interrupts,
};

const Screen threads_screen = {
    "threads", "Threads", '8',
    .lists_threads = true,
    .task_columns = {
        {&task_user, 4}, {&task_priority, 8}, {&task_nice, 8}, {&task_state, 2},
        {&task_last_cpu, 1}, {&task_cpu_pct, 1}, {&task_user_pct, 7}, {&task_system_pct, 7},
        {&task_run_wait_pct, 2}, {&task_block_delay_pct, 6}, {&task_switches_per_s, 6},
        {&task_res_bytes, 1}, {&task_virt_bytes, 1}, {&task_read_bytes_per_s, 2},
        {&task_write_bytes_per_s, 2}, {&task_cpu_time_seconds, 5},
    },
    .task_order = &task_cpu_pct,
};

const Screen cgroups_screen = {
    "cgroups", "Cgroups", '9',
    .tables = {&cgroup_table},
    .task_columns = {
        {&task_user, 2}, {&task_state, 2}, {&task_threads, 6}, {&task_cpu_pct, 1},
        {&task_run_wait_pct, 2}, {&task_res_bytes, 1}, {&task_read_bytes_per_s, 3},
        {&task_write_bytes_per_s, 3}, {&task_cgroup, 4},
    },
    .task_order = &task_cpu_pct,
};

const Screen gpu_screen = {
    "gpu", "GPU", 'v',
    .tables = {&gpu_table},
    .task_columns = {
        {&task_user, 2}, {&task_state, 2}, {&task_gpu_pct, 1}, {&task_gpu_memory_bytes, 1},
        {&task_cpu_pct, 1}, {&task_run_wait_pct, 3}, {&task_res_bytes, 4},
        {&task_read_bytes_per_s, 3},
    },
    .task_order = &task_gpu_memory_bytes,
    .needs_rows_of = &gpu_table,
};
// clang-format on

bool screen_is_offered(const Screen *screen, const Sample *sample)
{
    return screen->needs_rows_of == NULL || sample_table(sample, screen->needs_rows_of)->count > 0;
}

const char *screen_choice(size_t index)
{
    return all_screens[index] != NULL ? all_screens[index]->name : NULL;
}

void screen_add_task_columns(ShownFields *shown, const Screen *screen, const TableType *table,
                             bool shows_command_line)
{
    const bool of_threads = table == &thread_table;
    if (of_threads) {
        ARRAY_PUSH(shown, (ShownField){&task_tid, 1});
    }
    ARRAY_PUSH(shown, (ShownField){&task_pid, of_threads ? 2 : 1});
    for (size_t index = 0; index < MAX_SCREEN_COLUMNS; index++) {
        if (screen->task_columns[index].field != NULL) {
            ARRAY_PUSH(shown, screen->task_columns[index]);
        }
    }
    // Threads share their command line, so only the name tells them apart.
    if (of_threads || !shows_command_line) {
        ARRAY_PUSH(shown, (ShownField){&task_name, 1});
    }
    if (shows_command_line) {
        ARRAY_PUSH(shown, (ShownField){&task_command, 1});
    }
}

bool is_device_table(const TableType *table)
{
    return table == &disk_table || table == &net_table || table == &irq_table ||
           table == &softnet_table || table->extends != NULL;
}

bool is_rare_table(const TableType *table)
{
    return table == &nfs_table || table->extends != NULL;
}
