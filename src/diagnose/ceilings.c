#include "diagnose/ceilings.h"

#include "diagnose/cgroups.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/system_limits.h"
#include "tables/task.h"

static double room_between(const Reading *row, const Field *used, const Field *most)
{
    return at_least_zero(reading_number(row, most) - reading_number(row, used));
}

static Ceiling machine_limit(const Sample *sample, const Field *used, const Field *most)
{
    return (Ceiling){room_between(sample_only(sample, used->table), used, most),
                     .is_machines = true};
}

static double memory_room(const Reading *cgroup)
{
    return at_least_zero(own_memory_limit(cgroup) - reading_number(cgroup, &cgroup_held_bytes));
}

static double task_room(const Reading *cgroup)
{
    return room_between(cgroup, &cgroup_pids, &cgroup_pids_max);
}

static Ceiling tightest(Ceiling ceiling, const Reading *cgroup, double (*room_in)(const Reading *))
{
    for (; cgroup != NULL; cgroup = parent_cgroup(cgroup)) {
        const double room = room_in(cgroup);
        if (room <= ceiling.room || (isnan(ceiling.room) && !isnan(room))) {
            ceiling = (Ceiling){room, cgroup};
        }
    }
    return ceiling;
}

Ceiling ceiling_over(Gauge gauge, const Reading *row)
{
    const Sample *sample = row->sample;
    const Ceiling memory = {sample_number(sample, &memory_available_bytes), .is_machines = true};
    const Ceiling tasks = machine_limit(sample, &limits_pids, &limits_pids_limit);
    switch (gauge) {
    case GAUGE_PROCESS_MEMORY:
        return tightest(memory, cgroup_around(row, "memory"), memory_room);
    case GAUGE_PROCESS_FILES:
        return (Ceiling){room_between(row, &task_open_files, &task_open_files_limit)};
    case GAUGE_PROCESS_THREADS:
        return tightest(tasks, cgroup_around(row, "pids"), task_room);
    case GAUGE_CGROUP_MEMORY:
        return (Ceiling){memory_room(row), row};
    case GAUGE_CGROUP_TASKS:
        return (Ceiling){task_room(row), row};
    case GAUGE_KERNEL_MEMORY:
    case GAUGE_MACHINE_MEMORY:
        return memory;
    case GAUGE_MACHINE_FILES:
        return machine_limit(sample, &limits_files, &limits_files_limit);
    case GAUGE_MACHINE_TASKS:
        return tasks;
    case GAUGE_CONNTRACK:
        return machine_limit(sample, &limits_conntrack, &limits_conntrack_limit);
    default:
        return (Ceiling){NAN};
    }
}
