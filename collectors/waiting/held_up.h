// The waits that are never for work: for a lock that has an owner, or for room in a pipe or socket.
#pragma once

#include "collectors/waiting/call_glimpse.h"
#include "collectors/waiting/wait.h"

// A first look, which reads one file unless the `call` is known, and does not hang. It errs on the
// side of yes.
bool may_be_held_up(KernelFiles *files, WatchedTask task, CallGlimpse call,
                    const char *process_name);
bool wait_is_holdup(const Wait *wait);

// Whether nothing but its one holder can end it.
bool wait_has_no_way_out(KernelFiles *files, const ThreadState *thread, const Wait *wait);
// The same for all who wait for one object, and never 0.
uint64_t wait_object_key(const ThreadState *thread, const Wait *wait);
