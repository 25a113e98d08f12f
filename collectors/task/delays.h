// The state of the kernel's delay accounting. Only tasks that start while it is on are measured.
#pragma once

#include "collectors/collector.h"

typedef enum DelayAccounting {
    DELAY_ACCOUNTING_OFF,
    DELAY_ACCOUNTING_ON,
    DELAY_ACCOUNTING_UNSURE, // no setting: always on before Linux 5.14, or not built in
} DelayAccounting;

DelayAccounting read_delay_accounting(KernelFiles *files);
bool delays_were_on_at_boot(KernelFiles *files);
