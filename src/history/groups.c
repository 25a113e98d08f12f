#include "history/groups.h"

#include "history/scanner.h"

#include <sys/param.h>

enum { SEARCH_BYTES = 16 << 10 };

static const TimeRange no_period = {INT64_MAX, -1};

static void widen(TimeRange *period, TimeRange more)
{
    period->first_nanoseconds = MIN(period->first_nanoseconds, more.first_nanoseconds);
    period->last_nanoseconds = MAX(period->last_nanoseconds, more.last_nanoseconds);
}

static Span read_at(Store *store, Place place, char *bytes, size_t count)
{
    const ssize_t length = store->read(store, place, bytes, count);
    return (Span){bytes, length > 0 ? (size_t)length : 0};
}

// Sets the group's start and group header. With no group header to find, it starts where the volume
// does.
static void search_back(Store *store, Place limit, uint64_t begin, FrameGroup *group)
{
    *group = (FrameGroup){.start = limit, .period = no_period};
    while (group->start.offset > begin) {
        char bytes[SEARCH_BYTES + GROUP_HEADER_BYTES];
        const size_t step = (size_t)MIN(SEARCH_BYTES, group->start.offset - begin);
        group->start.offset -= step;
        const Span chunk = read_at(store, group->start, bytes, step + GROUP_HEADER_BYTES);
        const char *found = bytes + MIN(step, chunk.length);
        while ((found = memrchr(bytes, FRAME_MARKER[0], (size_t)(found - bytes))) != NULL) {
            const size_t at = (size_t)(found - bytes);
            if (group_header_parse((Span){found, chunk.length - at}, &group->group_header)) {
                group->start.offset += at;
                return;
            }
        }
    }
    group->group_header = (GroupHeader){};
}

static bool next_snapshot(Scanner *scanner, Frame *frame)
{
    while (scanner_next(scanner, frame)) {
        if (frame_holds_snapshot(frame)) {
            return true;
        }
    }
    return false;
}

bool group_before(Store *store, Place limit, FrameGroup *group)
{
    const uint64_t begin = store->volume(store, limit.volume).extent.begin;
    if (limit.offset <= begin) {
        return false;
    }
    search_back(store, limit, begin, group);
    Scanner scanner = {store, group->start, .limit = limit.offset};
    for (Frame frame; next_snapshot(&scanner, &frame); group->snapshots++) {
        widen(&group->period, (TimeRange){frame.wall_nanoseconds, frame.wall_nanoseconds});
    }
    scanner_free(&scanner);
    return true;
}

bool group_last(Store *store, size_t volume, FrameGroup *group)
{
    return group_before(store, (Place){volume, store->volume(store, volume).extent.end}, group);
}

static bool step_back_in_volume(Store *store, FrameGroup *group)
{
    const GroupHeader told = group->group_header;
    if (told.bytes > 0 && told.bytes <= group->start.offset) {
        char bytes[GROUP_HEADER_BYTES];
        FrameGroup earlier = {{group->start.volume, group->start.offset - told.bytes}, told.period};
        if (group_header_parse(read_at(store, earlier.start, bytes, sizeof bytes),
                               &earlier.group_header)) {
            *group = earlier;
            return true;
        }
    }
    return group_before(store, group->start, group);
}

bool group_step_back(Store *store, FrameGroup *group)
{
    bool is_found = step_back_in_volume(store, group);
    for (size_t volume = group->start.volume; !is_found && volume > 0; volume--) {
        is_found = group_last(store, volume - 1, group);
    }
    return is_found;
}

static bool find_in_volume(Store *store, size_t volume, int64_t wall_nanoseconds, Place *place)
{
    int64_t least_wait = INT64_MAX;
    Scanner scanner = {store};
    FrameGroup group;
    for (bool more = group_last(store, volume, &group); more;
         more = step_back_in_volume(store, &group)) {
        const int64_t wait = MAX(group.period.first_nanoseconds - wall_nanoseconds, 0);
        if (group.period.last_nanoseconds >= wall_nanoseconds && wait <= least_wait) {
            least_wait = wait;
            scanner.place = group.start;
        }
    }
    bool is_found = false;
    for (Frame frame; least_wait != INT64_MAX && !is_found && next_snapshot(&scanner, &frame);) {
        is_found = frame.wall_nanoseconds >= wall_nanoseconds;
        *place = scanner.frame_place;
    }
    scanner_free(&scanner);
    return is_found;
}

static size_t first_volume_for(Store *store, int64_t wall_nanoseconds)
{
    return store->first_volume_for != NULL ? store->first_volume_for(store, wall_nanoseconds) : 0;
}

bool store_find(Store *store, int64_t wall_nanoseconds, Place *place)
{
    wall_nanoseconds = MAX(wall_nanoseconds, 0);
    for (size_t volume = first_volume_for(store, wall_nanoseconds); volume < store->volume_count;
         volume++) {
        if (find_in_volume(store, volume, wall_nanoseconds, place)) {
            return true;
        }
    }
    return false;
}

static bool scan_for(Store *store, Place start, uint64_t limit, TimeRange period, Place *place)
{
    Scanner scanner = {store, start, .limit = limit};
    bool is_found = false;
    for (Frame frame; !is_found && start.offset < limit && next_snapshot(&scanner, &frame);) {
        is_found = period_holds(period, frame.wall_nanoseconds);
    }
    *place = is_found ? scanner.frame_place : *place;
    scanner_free(&scanner);
    return is_found;
}

// It reads the rest of the group in which it starts, and then the first one that has such times.
static bool find_within_in_volume(Store *store, Place start, TimeRange period, Place *place)
{
    uint64_t next_group = UINT64_MAX;
    Place overlapping = {start.volume, UINT64_MAX};
    FrameGroup group;
    for (bool more = group_last(store, start.volume, &group);
         more && group.start.offset >= start.offset; more = step_back_in_volume(store, &group)) {
        next_group = group.start.offset;
        if (group.period.first_nanoseconds <= period.last_nanoseconds &&
            group.period.last_nanoseconds >= period.first_nanoseconds) {
            overlapping = group.start;
        }
    }
    return scan_for(store, start, next_group, period, place) ||
           scan_for(store, overlapping, UINT64_MAX, period, place);
}

bool store_find_within(Store *store, Place start, TimeRange period, Place *place)
{
    const size_t first_volume = first_volume_for(store, period.first_nanoseconds);
    start = first_volume > start.volume ? (Place){first_volume} : start;
    for (; start.volume < store->volume_count; start = (Place){start.volume + 1}) {
        if (find_within_in_volume(store, start, period, place)) {
            return true;
        }
    }
    return false;
}

void store_find_last_at(Store *store, int64_t wall_nanoseconds, Place *place)
{
    FrameGroup group = {.start = store_end(store)};
    bool is_found = false;
    for (Place end = group.start; !is_found && group_step_back(store, &group); end = group.start) {
        if (!period_holds(group.period, wall_nanoseconds)) {
            continue;
        }
        const bool is_near = group.start.volume == end.volume;
        Scanner scanner = {store, group.start, .limit = is_near ? end.offset : 0};
        for (Frame frame; next_snapshot(&scanner, &frame);) {
            if (frame.wall_nanoseconds == wall_nanoseconds) {
                *place = scanner.frame_place;
                is_found = true;
            }
        }
        scanner_free(&scanner);
    }
}

bool store_find_before(Store *store, Place limit, Place *place)
{
    FrameGroup group = {.start = limit};
    bool is_found = false;
    while (!is_found && group_step_back(store, &group)) {
        const bool is_near = group.start.volume == limit.volume;
        Scanner scanner = {store, group.start, .limit = is_near ? limit.offset : 0};
        for (Frame frame; next_snapshot(&scanner, &frame); is_found = true) {
            *place = scanner.frame_place;
        }
        scanner_free(&scanner);
        limit = group.start;
    }
    return is_found;
}

Place store_end(Store *store)
{
    const size_t last = store->volume_count - 1;
    return (Place){last, store->volume(store, last).extent.end};
}

static bool widen_by_volume(Store *store, size_t volume, TimeRange *period)
{
    TimeRange found = no_period;
    FrameGroup group;
    for (bool more = group_last(store, volume, &group); more;
         more = step_back_in_volume(store, &group)) {
        widen(&found, group.period);
    }
    widen(period, found);
    return found.last_nanoseconds >= 0;
}

bool store_period(Store *store, TimeRange *period)
{
    *period = no_period;
    size_t first = 0;
    while (first < store->volume_count && !widen_by_volume(store, first, period)) {
        first++;
    }
    size_t last = store->volume_count - 1;
    while (last > first && !widen_by_volume(store, last, period)) {
        last--;
    }
    return period->last_nanoseconds >= 0;
}
