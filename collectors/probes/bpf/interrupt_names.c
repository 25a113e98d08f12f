#include "collectors/probes/bpf/interrupt_names.h"

#include "base/allocate.h"
#include "collectors/probes/bpf/interrupt_layout.h"

const char *softirq_name(uint32_t number)
{
    static const char *const names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    return number < LENGTH_OF(names) ? names[number] : NULL;
}

const char *vector_name(uint32_t vector)
{
    static const char *const names[] = {
        [VECTOR_TIMER] = "local timer",
        [VECTOR_RESCHEDULE] = "rescheduling",
        [VECTOR_CALL] = "function call",
        [VECTOR_WORK] = "IRQ work",
    };
    return vector < LENGTH_OF(names) ? names[vector] : NULL;
}
