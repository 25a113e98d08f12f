#include "ui/report/timeline/words.h"

#include "model/evaluate.h"
#include "model/format.h"
#include "tables/probes/timeline.h"
#include "ui/views/paragraph.h"

#include <sys/param.h>

enum { NAMED_SHARES = 3 };

static void append_named(Buffer *out, const char *name, int64_t tid)
{
    buffer_append_string(out, name);
    if (tid != 0) {
        buffer_printf(out, " (%d)", (int)tid);
    }
}

void timeline_append_actor(Buffer *out, const Actor *actor)
{
    append_named(out, actor->name, actor->tid);
}

static NumberText time_of(const Reading *reading, const Field *field)
{
    return format_quantity(UNIT_SECONDS, reading_number(reading, field));
}

void timeline_append_summary(Buffer *out, const Sample *sample)
{
    const Reading *totals = sample_only(sample, &timeline_table);
    if (reading_number(totals, &timeline_threads) == 0) {
        buffer_append_string(out, "No thread of the target ran or waited for a CPU.");
        return;
    }
    append_counted(out, reading_number(totals, &timeline_threads), "thread");
    buffer_printf(out, " ran for %s", time_of(totals, &timeline_on_cpu_seconds).text);
    if (reading_number(totals, &timeline_waits) == 0) {
        buffer_append_string(out, " and never waited for a CPU.");
        return;
    }
    buffer_printf(out, " and waited %s for a CPU, in ",
                  time_of(totals, &timeline_waited_seconds).text);
    append_counted(out, reading_number(totals, &timeline_waits), "wait");
    buffer_append_byte(out, '.');
    if (reading_number(totals, &timeline_throttled_seconds) > 0) {
        buffer_printf(out, " A cgroup's CPU quota caused %s of that.",
                      time_of(totals, &timeline_throttled_seconds).text);
    }
}

static void append_beginning(Buffer *out, const Row *wait)
{
    const char *after = row_text(wait, CPU_WAIT_AFTER);
    if (row_knows(wait, CPU_WAIT_WAKER)) {
        buffer_append_string(out, strcmp(after, "fork") == 0 ? "started by " : "woken by ");
        append_named(out, row_text(wait, CPU_WAIT_WAKER), row_signed(wait, CPU_WAIT_WAKER_TID));
    } else {
        buffer_append_string(out, after != NULL ? "preempted" : "waiting at the start");
    }
    if (row_number(wait, CPU_WAIT_UNFINISHED) != 0) {
        buffer_append_string(out, ", still waiting at the end");
    }
}

void timeline_append_story(Buffer *out, const Reading *wait)
{
    append_beginning(out, wait->now);
    const size_t count = reading_child_count(wait, &cpu_wait_meanwhile);
    for (size_t index = 0; index < MIN(count, NAMED_SHARES); index++) {
        const Reading share = reading_child(wait, &cpu_wait_meanwhile, index);
        buffer_append_string(out, index == 0 ? "; meanwhile " : ", ");
        append_named(out, row_text(share.now, MEANWHILE_NAME),
                     row_signed(share.now, MEANWHILE_TID));
        buffer_printf(out, " %s", time_of(&share, &meanwhile_total_seconds).text);
    }
    buffer_append_string(out, count > NAMED_SHARES ? " and others" : "");
}
