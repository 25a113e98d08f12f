#include "ui/views/workloads.h"

#include "tables/cgroup.h"
#include "tables/cgroup_path.h"

static CgroupKind kind_of(const Reading *cgroup)
{
    return (CgroupKind)row_number(cgroup->now, CGROUP_KIND);
}

Workloads workloads_of(const Sample *sample)
{
    Workloads workloads = {};
    const Readings *cgroups = sample_table(sample, &cgroup_table);
    for (const Reading *cgroup = cgroups->items; cgroup < cgroups->items + cgroups->count;
         cgroup++) {
        const char *parent = row_text(cgroup->now, CGROUP_PARENT);
        if (parent != NULL) {
            key_map_put(&workloads.parents, (Key){span_hash(span_of(parent))}, (void *)cgroup);
        }
        workloads.has_managed |=
            kind_of(cgroup) == CGROUP_KIND_CONTAINER || kind_of(cgroup) == CGROUP_KIND_SERVICE;
    }
    return workloads;
}

void workloads_free(Workloads *workloads)
{
    key_map_free(&workloads->parents, NULL);
}

// v1 may count a cgroup's tasks nowhere.
static bool seems_empty(const Reading *cgroup)
{
    if (row_knows(cgroup->now, CGROUP_PIDS)) {
        return row_number(cgroup->now, CGROUP_PIDS) == 0 && !reading_is_active(cgroup);
    }
    return kind_of(cgroup) == CGROUP_KIND_OTHER && !reading_is_active(cgroup);
}

static bool is_part_of_unit(const Reading *cgroup)
{
    const char *unit = row_text(cgroup->now, CGROUP_UNIT);
    return unit != NULL &&
           (span_ends_with(span_of(unit), ".service") || span_ends_with(span_of(unit), ".scope"));
}

bool is_workload(const Workloads *workloads, const Reading *cgroup)
{
    const CgroupKind kind = kind_of(cgroup);
    if (kind == CGROUP_KIND_CONTAINER || reading_number(cgroup, &cgroup_throttled_pct) > 0) {
        return true;
    }
    if (row_knows(cgroup->now, CGROUP_CONTAINER_ID) || seems_empty(cgroup)) {
        return false;
    }
    const bool is_leaf = key_map_get(&workloads->parents, (Key){cgroup->now->key.major}) == NULL;
    return kind == CGROUP_KIND_SERVICE || kind == CGROUP_KIND_SCOPE ||
           (kind == CGROUP_KIND_OTHER && is_leaf && !is_part_of_unit(cgroup));
}

const LimitShare limit_shares[] = {
    {"CPU", &cgroup_cpu_limit_pct, &cgroup_cpu_quota},
    {"memory", &cgroup_memory_limit_pct, &cgroup_memory_max_bytes},
    {"memory", &cgroup_memory_limit_pct, &cgroup_memory_high_bytes},
    {"tasks", &cgroup_pids_limit_pct, &cgroup_pids_max},
    {"read", &cgroup_read_max_pct, &cgroup_read_max_bytes_per_s},
    {"write", &cgroup_write_max_pct, &cgroup_write_max_bytes_per_s},
    {"reads", &cgroup_reads_max_pct, &cgroup_reads_max_per_s},
    {"writes", &cgroup_writes_max_pct, &cgroup_writes_max_per_s},
    {},
};

static NearestLimit find_nearest(const Reading *cgroup, bool counts_inherited)
{
    NearestLimit nearest = {.percent = NAN};
    for (const LimitShare *limit = limit_shares; limit->share != NULL; limit++) {
        const double percent = counts_inherited || reading_knows(cgroup, limit->own)
                                   ? reading_number(cgroup, limit->share)
                                   : NAN;
        if (!isnan(percent) && !(percent <= nearest.percent)) {
            nearest = (NearestLimit){limit->resource, limit->share, percent};
        }
    }
    return nearest;
}

NearestLimit nearest_limit(const Reading *cgroup)
{
    return find_nearest(cgroup, true);
}

NearestLimit nearest_own_limit(const Reading *cgroup)
{
    return find_nearest(cgroup, false);
}
