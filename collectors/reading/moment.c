#include "collectors/reading/moment.h"

#include "base/clock.h"
#include "base/stat_line.h"
#include "collectors/reading/kernel_files.h"

#include <sys/param.h>
#include <unistd.h>

enum { USUAL_TICKS_PER_SECOND = 100, USUAL_PAGE_BYTES = 4096 };

// About 126 years, so that two such times still add up within 63 bits of nanoseconds.
static const uint64_t most_seconds = 4000000000;

uint64_t read_boot_id(KernelFiles *files)
{
    Span text;
    return kernel_read(files, &text, "proc/sys/kernel/random/boot_id") ? span_hash(span_trim(text))
                                                                       : 0;
}

Moment live_moment(uint64_t boot_id)
{
    return (Moment){
        .wall_nanoseconds = clock_wall_nanoseconds(),
        .uptime_nanoseconds = clock_uptime_nanoseconds(),
        .boot_id = boot_id,
        .ticks_per_second = (uint32_t)sysconf(_SC_CLK_TCK),
        .page_bytes = (uint32_t)sysconf(_SC_PAGESIZE),
    };
}

int64_t read_told_uptime_nanoseconds(KernelFiles *files)
{
    Span text;
    uint64_t hundredths = 0;
    return kernel_read(files, &text, "proc/uptime") && span_take_hundredths(&text, &hundredths) &&
                   hundredths / 100 < most_seconds
               ? (int64_t)hundredths * (NANOSECONDS_PER_SECOND / 100)
               : -1;
}

// lxcfs tells the age of the container's first process, whose start counts from the true boot.
static int64_t lxcfs_start_nanoseconds(KernelFiles *files)
{
    Span text;
    if (!kernel_read(files, &text, "proc/self/mountinfo") || !span_holds(text, " /proc/uptime ") ||
        !kernel_read(files, &text, "proc/1/stat")) {
        return 0;
    }
    uint64_t ticks = 0;
    return stat_line_number(text, STAT_LINE_START_TICKS, &ticks) &&
                   ticks / USUAL_TICKS_PER_SECOND < most_seconds / 2
               ? (int64_t)ticks * nanoseconds_per_tick(USUAL_TICKS_PER_SECOND)
               : 0;
}

Moment sysroot_moment(KernelFiles *files)
{
    Moment moment = {
        .boot_id = read_boot_id(files),
        .ticks_per_second = USUAL_TICKS_PER_SECOND,
        .page_bytes = USUAL_PAGE_BYTES,
    };
    Span text;
    uint64_t number = 0;
    const int64_t told = read_told_uptime_nanoseconds(files);
    if (told >= 0) {
        moment.uptime_nanoseconds = MIN(told + lxcfs_start_nanoseconds(files),
                                        (int64_t)most_seconds * NANOSECONDS_PER_SECOND);
    }
    moment.wall_nanoseconds = moment.uptime_nanoseconds;
    if (kernel_read(files, &text, "proc/stat") && span_find_number(text, "btime ", &number) &&
        number < most_seconds) {
        moment.wall_nanoseconds += (int64_t)number * NANOSECONDS_PER_SECOND;
    }
    return moment;
}
