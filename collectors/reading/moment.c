#include "collectors/reading/moment.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"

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

Moment sysroot_moment(KernelFiles *files)
{
    Moment moment = {
        .boot_id = read_boot_id(files),
        .ticks_per_second = USUAL_TICKS_PER_SECOND,
        .page_bytes = USUAL_PAGE_BYTES,
    };
    Span text;
    uint64_t number = 0;
    if (kernel_read(files, &text, "proc/uptime") && span_take_hundredths(&text, &number) &&
        number / 100 < most_seconds) {
        moment.uptime_nanoseconds = (int64_t)number * (NANOSECONDS_PER_SECOND / 100);
    }
    moment.wall_nanoseconds = moment.uptime_nanoseconds;
    if (kernel_read(files, &text, "proc/stat") && span_find_number(text, "btime ", &number) &&
        number < most_seconds) {
        moment.wall_nanoseconds += (int64_t)number * NANOSECONDS_PER_SECOND;
    }
    return moment;
}
