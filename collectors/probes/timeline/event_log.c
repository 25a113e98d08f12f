#include "collectors/probes/timeline/event_log.h"

#include "collectors/probes/bpf/interrupt_names.h"
#include "collectors/probes/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct KnownActor {
    ActorId id;
    uint64_t described_nanoseconds;
} KnownActor;

void event_log_init(EventLog *log, size_t cpu_count)
{
    *log = (EventLog){};
    ARRAY_PUSH(&log->actors, (Actor){"[idle]"});
    ARRAY_PUSH(&log->actors, (Actor){"[unknown]"});
    while (log->cpus.count < cpu_count) {
        ARRAY_PUSH(&log->cpus, (LoggedCpu){});
    }
}

void event_log_free(EventLog *log)
{
    free(log->changes.items);
    free(log->cpus.items);
    free(log->actors.items);
    key_map_free(&log->known, free);
}

static void name_device_interrupt(Actor *actor, uint32_t number)
{
    char path[48];
    snprintf(path, sizeof path, "/sys/kernel/irq/%u/actions", number);
    Buffer text = {};
    small_file_read(path, &text);
    const Span devices = span_trim(buffer_span(&text));
    snprintf(actor->name, sizeof actor->name, "[irq %u%s%.*s]", number,
             devices.length > 0 ? " " : "", (int)MIN(devices.length, 20), devices.bytes);
    buffer_free(&text);
}

static Actor interrupt_actor(uint64_t key)
{
    const InterruptKind kind = (InterruptKind)((key & ~INTERRUPT_KEY) >> 32);
    const uint32_t number = (uint32_t)key;
    Actor actor = {"[interrupt]", .is_interrupt = true};
    if (kind == INTERRUPT_OF_TIMER) {
        snprintf(actor.name, sizeof actor.name, "[timer]");
    } else if (kind == INTERRUPT_OF_DEVICE) {
        name_device_interrupt(&actor, number);
    } else if (kind == INTERRUPT_OF_VECTOR && vector_name(number) != NULL) {
        snprintf(actor.name, sizeof actor.name, "[%s interrupt]", vector_name(number));
    } else if (kind == INTERRUPT_OF_SOFTIRQ && softirq_name(number) != NULL) {
        snprintf(actor.name, sizeof actor.name, "[%s softirq]", softirq_name(number));
    }
    return actor;
}

static KnownActor *know(EventLog *log, uint64_t key)
{
    KnownActor *known = key_map_get_or_add(&log->known, (Key){key}, sizeof *known);
    if (key != 0 && known->id == ACTOR_IDLE) {
        known->id = (ActorId)log->actors.count;
        ARRAY_PUSH(&log->actors,
                   (key & INTERRUPT_KEY) != 0 ? interrupt_actor(key) : (Actor){"[unnamed]"});
    }
    return known;
}

// A thread that has been reaped has no ids in a pid namespace.
static ActorId describe_subject(EventLog *log, const SchedulerEvent *event)
{
    KnownActor *known = know(log, event->subject_key);
    if (known->id == ACTOR_IDLE) {
        return ACTOR_IDLE;
    }
    Actor *actor = &log->actors.items[known->id];
    actor->is_target |= (event->change.flags & CHANGE_IS_TARGET) != 0;
    if (event->tid != 0) {
        actor->pid = (int32_t)event->pid;
        actor->tid = (int32_t)event->tid;
    }
    if (event->change.nanoseconds >= known->described_nanoseconds) {
        known->described_nanoseconds = event->change.nanoseconds;
        memcpy(actor->name, event->name, sizeof event->name);
    }
    return known->id;
}

void event_log_add(EventLog *log, const SchedulerEvent *event)
{
    if (event->change.cpu < log->cpus.count) {
        const ActorId subject = describe_subject(log, event);
        const ActorId other = know(log, event->other_key)->id;
        ARRAY_PUSH(&log->changes, (TimelineChange){event->change, subject, other});
    }
}

void event_log_add_in_order(EventLog *log, SchedulerEvent event)
{
    const size_t cpu =
        event.change.kind == CHANGE_SWITCH ? event.change.cpu : event.change.from_cpu;
    uint64_t *last = &log->cpus.items[cpu].last_nanoseconds;
    *last = MAX(event.change.nanoseconds, *last + 1);
    event.change.nanoseconds = *last;
    event_log_add(log, &event);
}

uint64_t event_log_losses(const EventLog *log)
{
    uint64_t count = 0;
    for (size_t cpu = 0; cpu < log->cpus.count; cpu++) {
        count += log->cpus.items[cpu].losses.count;
    }
    return count;
}
