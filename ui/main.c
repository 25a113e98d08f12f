#include "base/privileges.h"
#include "tables/system.h"
#include "ui/monitor.h"

#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>

// Every refresh frees and allocates the same few large arrays. Kept in one heap, they are used
// again instead of being mapped and faulted in anew.
static void tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

int main(void)
{
    privileges_trim();
    tune_allocator();
    setlocale(LC_CTYPE, "");

    const MonitorSettings settings = {.sampler.interval_seconds = 1};
    Error error;
    Monitor *monitor = monitor_open(&settings, &(Wants){0}, &error);
    if (monitor == NULL) {
        fprintf(stderr, "usetop: %s\n", error.message);
        return 1;
    }
    const Sample *sample = NULL;
    while (sample == NULL || !sample_has_interval(sample)) {
        poll(&(struct pollfd){monitor_descriptor(monitor), POLLIN}, 1, -1);
        sample = monitor_advance(monitor);
    }
    printf("%.1f%% busy\n", sample_number(sample, &system_busy_pct));
    monitor_close(monitor);
    return 0;
}
