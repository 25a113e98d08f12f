#include "collectors/cgroups/io_limits.h"

#include "tables/cgroup.h"

static const double microseconds_per_second = 1e6;

// The most that one device has used of each kind of limit.
typedef struct LimitUse {
    uint64_t microseconds[IO_LIMIT_KINDS];
} LimitUse;

static void release_device(void *device)
{
    row_release(device);
}

void io_limits_free(IoLimits *limits)
{
    key_map_free(&limits->devices, release_device);
}

void io_limits_forget(IoLimits *limits)
{
    size_t cursor = 0;
    for (Row *device; (device = key_map_next(&limits->devices, &cursor)) != NULL;) {
        for (ColumnId limit = CGROUP_READ_MAX; limit <= CGROUP_WRITES_MAX; limit++) {
            row_forget(device, limit);
        }
    }
}

void io_limits_set(IoLimits *limits, CgroupParser *parse, ColumnId first, Span text)
{
    for (Span number, lines; take_device_text(&text, &number, &lines);) {
        const Key key = {span_hash(number)};
        Row *device = key_map_get(&limits->devices, key);
        if (device == NULL) {
            device = row_new(&cgroup_table, key);
            key_map_put(&limits->devices, key, device);
        }
        parse(device, first, lines);
    }
}

static void weigh_device(LimitUse *nearest, const Row *before, const Row *device, Row *row)
{
    for (int kind = 0; kind < IO_LIMIT_KINDS; kind++) {
        const ColumnId count = (ColumnId)(CGROUP_READ + kind);
        const ColumnId limit = (ColumnId)(CGROUP_READ_MAX + kind);
        if (row_number(device, limit) == 0 || !row_knows(before, count) ||
            row_number(device, count) <= row_number(before, count)) {
            continue;
        }
        const double rise = (double)(row_number(device, count) - row_number(before, count));
        const double used = microseconds_per_second * rise / (double)row_number(device, limit);
        if (used > (double)nearest->microseconds[kind] && used < (double)INT64_MAX) {
            nearest->microseconds[kind] = (uint64_t)used;
            row_copy_cell(row, device, limit);
        }
    }
}

// The kernel lists no device at which the cgroup has done nothing yet.
static void start_unlisted_at_zero(IoLimits *limits, CgroupParser *parse, ColumnId first)
{
    size_t cursor = 0;
    for (Row *device; (device = key_map_next(&limits->devices, &cursor)) != NULL;) {
        if (!row_knows(device, first)) {
            parse(device, first, span_of(""));
        }
    }
}

void io_limits_count(IoLimits *limits, CgroupParser *parse, ColumnId first, Span text, Row *row)
{
    LimitUse nearest = {};
    for (Span number, lines; take_device_text(&text, &number, &lines);) {
        const Key key = {span_hash(number)};
        Row *device = key_map_get(&limits->devices, key);
        if (device != NULL) {
            const Row *before = row_copy(device);
            parse(device, first, lines);
            weigh_device(&nearest, before, device, row);
            row_release(before);
        }
    }
    start_unlisted_at_zero(limits, parse, first);
    for (int kind = 0; kind < IO_LIMIT_KINDS; kind++) {
        limits->used_microseconds[kind] += nearest.microseconds[kind];
        if (row_knows(row, (ColumnId)(CGROUP_READ_MAX + kind))) {
            row_set(row, (ColumnId)(CGROUP_READ_MAX_TIME + kind), limits->used_microseconds[kind]);
        }
    }
}
