// A track for each CPU shows who ran there. A track for each of the target's threads shows when it
// ran and waited, and flows lead from wakers to the woken.
#include "ui/report/timeline/timeline.h"

#include "base/clock.h"
#include "tables/probes/note.h"
#include "ui/report/data/json.h"
#include "ui/report/timeline/words.h"

#include <inttypes.h>
#include <stdio.h>

// Above every real id. Viewers give the ids 0 a meaning of their own.
enum { CPUS_PID = 5'000'000, FIRST_CPU_TID = CPUS_PID + 1, FIRST_STAND_IN_ID = 6'000'000 };

typedef struct TraceTrack {
    int32_t pid;
    int32_t tid;
} TraceTrack;

typedef struct TraceWriter {
    Output *output;
    Buffer *out;
    const Schedule *schedule;
    const CpuWait *wait; // the one that is being written
} TraceWriter;

static TraceTrack cpu_track(size_t cpu)
{
    return (TraceTrack){CPUS_PID, FIRST_CPU_TID + (int32_t)cpu};
}

// Threads outside usetop's pid namespace have no ids.
static TraceTrack thread_track(const Schedule *schedule, ActorId id)
{
    const Actor *actor = &schedule->actors.items[id];
    return actor->tid != 0 ? (TraceTrack){actor->pid, actor->tid}
                           : (TraceTrack){FIRST_STAND_IN_ID, FIRST_STAND_IN_ID + (int32_t)id};
}

static void begin_event(TraceWriter *writer, char phase, TraceTrack track, const char *name)
{
    output_flush_if_full(writer->output);
    buffer_printf(writer->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase,
                  track.pid, track.tid);
    json_append_string(writer->out, name);
}

static void append_microseconds(Buffer *out, const char *key, int64_t nanoseconds)
{
    buffer_printf(out, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / NANOSECONDS_PER_MICROSECOND,
                  (int)(nanoseconds % NANOSECONDS_PER_MICROSECOND));
}

// Its arguments follow.
static void begin_slice(TraceWriter *writer, TraceTrack track, const char *name, TimeStretch time)
{
    begin_event(writer, 'X', track, name);
    append_microseconds(writer->out, "ts", time.start_nanoseconds);
    append_microseconds(writer->out, "dur", stretch_nanoseconds(time));
    buffer_append_string(writer->out, ",\"cat\":\"sched\",\"args\":{");
}

static void write_name(TraceWriter *writer, TraceTrack track, const char *kind, const char *name)
{
    begin_event(writer, 'M', track, kind);
    buffer_append_string(writer->out, ",\"cat\":\"__metadata\",\"ts\":0,\"args\":{\"name\":");
    json_append_string(writer->out, name);
    buffer_append_string(writer->out, "}}");
}

// A process whose main thread has caused no event goes by the name of another.
static void name_threads(TraceWriter *writer)
{
    const Actors *actors = &writer->schedule->actors;
    KeyMap processes = {};
    for (ActorId id = 0; id < actors->count; id++) {
        Actor *actor = &actors->items[id];
        if (!actor->is_target) {
            continue;
        }
        const TraceTrack track = thread_track(writer->schedule, id);
        write_name(writer, track, "thread_name", actor->name);
        const Key key = {(uint64_t)actor->pid};
        if (actor->pid == actor->tid || key_map_get(&processes, key) == NULL) {
            key_map_put(&processes, key, actor);
        }
    }
    size_t cursor = 0;
    for (const Actor *actor; (actor = key_map_next(&processes, &cursor)) != NULL;) {
        write_name(writer, thread_track(writer->schedule, (ActorId)(actor - actors->items)),
                   "process_name", actor->pid != 0 ? actor->name : "[other pid namespaces]");
    }
    key_map_free(&processes, NULL);
}

static void write_cpu(TraceWriter *writer, size_t cpu)
{
    char name[32];
    snprintf(name, sizeof name, "CPU %zu", cpu);
    write_name(writer, cpu_track(cpu), "thread_name", name);
    const CpuHistory *history = &writer->schedule->cpus.items[cpu];
    for (size_t index = 0; index < history->slices.count; index++) {
        const CpuSlice *slice = &history->slices.items[index];
        const Actor *actor = &writer->schedule->actors.items[slice->actor];
        begin_slice(writer, cpu_track(cpu), actor->name, slice->time);
        if (actor->tid != 0) {
            buffer_printf(writer->out, "\"pid\":%d,\"tid\":%d", actor->pid, actor->tid);
        }
        buffer_append_string(writer->out, "}}");
        if (actor->is_target) {
            begin_slice(writer, thread_track(writer->schedule, slice->actor), "running",
                        slice->time);
            buffer_printf(writer->out, "\"cpu\":%zu}}", cpu);
        }
    }
}

static void write_wait_part(const WaitPart *part, void *context)
{
    TraceWriter *writer = context;
    const CpuWait *wait = writer->wait;
    begin_slice(writer, thread_track(writer->schedule, wait->actor),
                part->is_throttled ? "throttled" : "waiting", part->time);
    buffer_printf(writer->out, "\"cpu\":%u", part->cpu);
    if (cpu_wait_has_waker(wait) && part->time.start_nanoseconds == wait->time.start_nanoseconds) {
        Buffer waker = {};
        timeline_append_actor(&waker, &writer->schedule->actors.items[wait->waker]);
        buffer_append_string(writer->out, ",\"waker\":");
        json_append_string(writer->out, buffer_string(&waker));
        buffer_free(&waker);
    }
    buffer_append_string(writer->out, "}}");
}

// A flow has to start before it finishes.
static void begin_wakeup(TraceWriter *writer, char phase, TraceTrack track)
{
    begin_event(writer, phase, track, "wakeup");
    const int64_t woken = writer->wait->time.start_nanoseconds;
    append_microseconds(writer->out, "ts", phase == 'f' || woken == 0 ? woken : woken - 1);
    buffer_append_string(writer->out, ",\"cat\":\"sched\"");
}

// Some viewers tie the end of a flow to the slice around it, which for an interrupt would be a
// bystander's. Others need an event that begins at the same time.
static void write_flow(TraceWriter *writer)
{
    const CpuWait *wait = writer->wait;
    const Actor *waker = &writer->schedule->actors.items[wait->waker];
    if (!cpu_wait_has_waker(wait) || waker->is_interrupt) {
        return;
    }
    const TraceTrack source =
        waker->is_target ? thread_track(writer->schedule, wait->waker) : cpu_track(wait->waker_cpu);
    const uint32_t id = wait->first_leg + 1;
    begin_wakeup(writer, 'I', source);
    buffer_append_string(writer->out, ",\"s\":\"t\",\"args\":{}}");
    begin_wakeup(writer, 's', source);
    buffer_printf(writer->out, ",\"id\":%u}", id);
    begin_wakeup(writer, 'f', thread_track(writer->schedule, wait->actor));
    buffer_printf(writer->out, ",\"id\":%u,\"bp\":\"e\"}", id);
}

static void write_head(Buffer *out)
{
    buffer_printf(
        out,
        "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"process_name\","
        "\"cat\":\"__metadata\",\"ts\":0,\"args\":{\"name\":\"CPUs\"}}",
        CPUS_PID, FIRST_CPU_TID);
}

static void write_foot(Buffer *out, const Sample *sample, const char *title)
{
    buffer_append_string(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"title\":");
    json_append_string(out, title);
    buffer_append_string(out, ",\"notes\":[");
    const Readings *notes = sample_table(sample, &note_table);
    for (size_t index = 0; index < notes->count; index++) {
        buffer_append(out, ",", index > 0);
        json_append_string(out, reading_text(&notes->items[index], &note_text));
    }
    buffer_append_string(out, "]}}\n");
}

void timeline_write_trace(Output *output, const Schedule *schedule, const Sample *sample,
                          const char *title)
{
    TraceWriter writer = {output, &output->buffer, schedule};
    write_head(writer.out);
    name_threads(&writer);
    for (size_t cpu = 0; cpu < schedule->cpus.count; cpu++) {
        if (schedule->cpus.items[cpu].is_online) {
            write_cpu(&writer, cpu);
        }
    }
    for (size_t index = 0; index < schedule->waits.count; index++) {
        writer.wait = &schedule->waits.items[index];
        schedule_visit_wait(schedule, writer.wait, write_wait_part, &writer);
        write_flow(&writer);
    }
    write_foot(writer.out, sample, title);
}
