#include "collectors/probes/uprobes/trace_events.h"

#include "base/clock.h"
#include "collectors/probes/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GROUP_PREFIX "usetop_"

// A group is named by the time of its making. The kernel refuses to remove an event that is in use,
// and after this long one that is not has been abandoned.
static constexpr int64_t abandoned_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

static bool use_tracefs(TraceEvents *events, int tracefs)
{
    // Never O_TRUNC, which would remove everybody's uprobes.
    events->tracefs = tracefs;
    events->definitions = tracefs >= 0 ? openat(tracefs, "uprobe_events", O_WRONLY | O_APPEND) : -1;
    if (tracefs >= 0 && events->definitions < 0) {
        close(tracefs);
    }
    return events->definitions >= 0;
}

// A mount that is attached nowhere, and goes with its descriptor.
static int mount_tracefs(void)
{
    const int context = (int)syscall(SYS_fsopen, "tracefs", 0);
    if (context < 0) {
        return -1;
    }
    const bool is_made = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    const int mount = is_made ? (int)syscall(SYS_fsmount, context, 0, 0) : -1;
    close(context);
    return mount;
}

bool trace_events_open(TraceEvents *events, Error *error)
{
    snprintf(events->group, sizeof events->group, GROUP_PREFIX "%" PRId64,
             clock_uptime_nanoseconds());
    if (use_tracefs(events, open("/sys/kernel/tracing", O_PATH)) ||
        use_tracefs(events, mount_tracefs())) {
        return true;
    }
    if (errno == EPERM || errno == EACCES) {
        return fail(error, "placing uprobes needs root, and the right to use tracefs");
    }
    return fail(error, "this kernel offers no uprobes (CONFIG_UPROBE_EVENTS): %m");
}

static bool read_file(const TraceEvents *events, const char *name, Buffer *text)
{
    char *path = format_string("/proc/self/fd/%d/%s", events->tracefs, name);
    const bool is_read = small_file_read(path, text);
    free(path);
    return is_read;
}

static bool is_to_remove(const TraceEvents *events, Span event)
{
    int64_t made = 0;
    return span_starts_with(event, events->group) ||
           (span_take_prefix(&event, GROUP_PREFIX) && span_take_signed(&event, &made) &&
            made < clock_uptime_nanoseconds() - abandoned_nanoseconds);
}

// Each line begins "p:GROUP/EVENT".
void trace_events_close(TraceEvents *events)
{
    Buffer text = {};
    read_file(events, "uprobe_events", &text);
    for (Span rest = buffer_span(&text), line, event; span_take_line(&rest, &line);) {
        if (span_take_word(&line, &event) && span_take_prefix(&event, "p:") &&
            is_to_remove(events, event)) {
            dprintf(events->definitions, "-:%.*s\n", (int)event.length, event.bytes);
        }
    }
    buffer_free(&text);
    close(events->definitions);
    close(events->tracefs);
}

bool trace_event_add_place(const TraceEvents *events, size_t number, const TracePlace *place,
                           Error *error)
{
    return dprintf(events->definitions, "p:%s/e%zu /proc/self/fd/%d:%#" PRIx64 "(%#" PRIx64 ")\n",
                   events->group, number, place->file, place->offset,
                   place->semaphore_offset) > 0 ||
           errno == EEXIST || fail(error, "cannot define a uprobe: %m");
}

bool trace_event_id(const TraceEvents *events, size_t number, uint64_t *id, Error *error)
{
    char name[96];
    snprintf(name, sizeof name, "events/%s/e%zu/id", events->group, number);
    Buffer text = {};
    const bool is_read = read_file(events, name, &text);
    Span digits = buffer_span(&text);
    const bool is_known = is_read && span_take_unsigned(&digits, id);
    buffer_free(&text);
    return is_known || fail(error, "cannot read %s in tracefs: %m", name);
}
