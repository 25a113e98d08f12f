#include "collectors/probes/runtimes/hotspot/trust.h"

#include "base/clock.h"

// Of a sample that bears no time.
static constexpr int64_t assumed_age_nanoseconds = 20 * NANOSECONDS_PER_MILLISECOND;
// What was last seen longer ago was hardly still running.
static constexpr int64_t recent_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

typedef struct VmAuditMessage {
    VmDescription description;
    uint64_t unloaded_classes;
    size_t count;
    struct {
        VmWitnesses witnesses;
        bool has_changed;
    } items[MOST_AUDITED];
} VmAuditMessage;

uint64_t vm_unloaded_classes(VmReader *reader)
{
    return vm_word(reader, reader->description->unloaded_classes);
}

void vm_unloadings_update(VmUnloadings *unloadings, uint64_t classes)
{
    if (classes > unloadings->classes) {
        *unloadings =
            (VmUnloadings){classes, clock_monotonic_nanoseconds(), unloadings->last_nanoseconds};
    }
}

int64_t vm_time_of(const Unwinding *thread)
{
    return thread->nanoseconds != 0 ? thread->nanoseconds
                                    : clock_monotonic_nanoseconds() - assumed_age_nanoseconds;
}

bool vm_trust_is_due(const VmTrust *trust, int64_t nanoseconds)
{
    return !trust->has_changed && trust->seen_nanoseconds < nanoseconds;
}

// A sample without a time is mostly of a thread that still waits in those frames.
bool vm_trust_covers(const VmTrust *trust, const VmUnloadings *unloadings, const Unwinding *thread)
{
    const bool was_known = trust->first_nanoseconds <= vm_time_of(thread);
    if (thread->nanoseconds == 0 || thread->nanoseconds >= unloadings->last_nanoseconds) {
        return was_known || !trust->is_successor;
    }
    // What has outlasted one unloading already is not among the things that come and go.
    return was_known &&
           (!trust->has_twins || trust->first_nanoseconds < unloadings->earlier_nanoseconds);
}

bool vm_trust_renew(VmTrust *trust, const VmTrust *later)
{
    const VmWitnesses *witnesses = &later->witnesses;
    if (trust->has_changed || trust->witnesses.count != witnesses->count ||
        memcmp(trust->witnesses.items, witnesses->items, sizeof witnesses->items) != 0) {
        return false;
    }
    trust->seen_nanoseconds = later->seen_nanoseconds;
    return true;
}

void vm_trust_succeed(VmTrust *trust, const VmTrust *earlier)
{
    trust->is_successor |= trust->seen_nanoseconds - earlier->seen_nanoseconds < recent_nanoseconds;
}

void vm_audit_add(VmAudit *audit, VmTrust *trust, int64_t nanoseconds)
{
    if (trust == NULL || !vm_trust_is_due(trust, nanoseconds) || audit->count == MOST_AUDITED) {
        return;
    }
    for (size_t index = 0; index < audit->count; index++) {
        if (audit->trusts[index] == trust) {
            return;
        }
    }
    audit->trusts[audit->count++] = trust;
}

// A process that has ended replaces nothing any more, and its last samples still need names.
static void question_witnesses(int memory, void *message)
{
    VmAuditMessage *audit = message;
    VmReader reader;
    vm_reader_start(&reader, memory, &audit->description);
    for (size_t index = 0; index < audit->count; index++) {
        audit->items[index].has_changed =
            !vm_witnesses_agree(&reader, &audit->items[index].witnesses) && !reader.has_ended;
    }
    audit->unloaded_classes = vm_unloaded_classes(&reader);
}

void vm_audit_run(const VmAudit *audit, const RuntimeHost *host, const VmDescription *description,
                  VmUnloadings *unloadings)
{
    VmAuditMessage message;
    message.description = *description;
    message.unloaded_classes = 0;
    message.count = audit->count;
    for (size_t index = 0; index < audit->count; index++) {
        message.items[index].witnesses = audit->trusts[index]->witnesses;
        message.items[index].has_changed = true;
    }
    const int64_t now = clock_monotonic_nanoseconds();
    outside_file_work(&host->memory, question_witnesses, &message,
                      offsetof(VmAuditMessage, items) + audit->count * sizeof message.items[0]);
    vm_unloadings_update(unloadings, message.unloaded_classes);
    for (size_t index = 0; index < audit->count; index++) {
        VmTrust *trust = audit->trusts[index];
        trust->has_changed = message.items[index].has_changed;
        trust->seen_nanoseconds = trust->has_changed ? trust->seen_nanoseconds : now;
    }
}
