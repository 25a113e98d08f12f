// What the commands waits, thieves and timers and their live views say alike.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

#define WAITS_TITLE "Waits"
#define THIEVES_TITLE "CPU thieves"
#define TIMERS_TITLE "Timers"

// "Blocked, over all threads: lock 3.1 s, sleep 200 ms". Nothing if no thread was.
void waits_append_summary(Buffer *out, const Sample *sample);
// "worker (4242): pthread_mutex_lock < main"
void waits_append_waiter(Buffer *out, const Reading *waiter);
// What stands before its stack there.
void waits_append_waiter_name(Buffer *out, const Reading *waiter);

// "2.5 s on a CPU, 2.5 s stolen, ..."
void thieves_append_summary(Buffer *out, const Sample *sample);
// "On the CPU: 310 times, median ...", from a spell row.
void thieves_append_spell(Buffer *out, const Reading *spell);
