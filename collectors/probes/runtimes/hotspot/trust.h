// For which times something that was read from a JVM is known to hold.
#pragma once

#include "collectors/probes/runtimes/hotspot/reader.h"
#include "collectors/probes/runtimes/runtime.h"

typedef struct VmTrust {
    VmWitnesses witnesses;
    int64_t seen_nanoseconds;  // when they last agreed
    int64_t first_nanoseconds; // when they were read; 0 for what the JVM never frees
    bool has_twins;            // another thing can leave the same witnesses, unlike with code
    bool is_successor;         // something else lay there shortly before
    bool has_changed;
} VmTrust;

// Unloading a class frees its methods and their code at once.
typedef struct VmUnloadings {
    uint64_t classes;
    int64_t last_nanoseconds; // when that count was found to have risen
    int64_t earlier_nanoseconds;
} VmUnloadings;

// For the helper, after it has read what is to be trusted.
uint64_t vm_unloaded_classes(VmReader *reader);
void vm_unloadings_update(VmUnloadings *unloadings, uint64_t classes);

// When the thread was in that state.
int64_t vm_time_of(const Unwinding *thread);

// Whether it must be seen again before it can name a sample of that time.
bool vm_trust_is_due(const VmTrust *trust, int64_t nanoseconds);
// Whether what has been seen since the thread was caught was there already.
bool vm_trust_covers(const VmTrust *trust, const VmUnloadings *unloadings, const Unwinding *thread);

// If the later reading is of the same thing, it counts as seen again.
bool vm_trust_renew(VmTrust *trust, const VmTrust *later);
// For what was found in the place of something else.
void vm_trust_succeed(VmTrust *trust, const VmTrust *earlier);

enum { MOST_AUDITED = 256 };

// Those that are seen again in one piece of the helper's work. It starts zeroed.
typedef struct VmAudit {
    VmTrust *trusts[MOST_AUDITED];
    size_t count;
} VmAudit;

// Adds it if it is due and there is room. Takes NULL.
void vm_audit_add(VmAudit *audit, VmTrust *trust, int64_t nanoseconds);
void vm_audit_run(const VmAudit *audit, const RuntimeHost *host, const VmDescription *description,
                  VmUnloadings *unloadings);
