// The key figures of each step of the checklist, the most telling first.
// Each returns whether it saw enough to call the step healthy.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

bool describe_load(Buffer *out, const Sample *period);
bool describe_kernel_log(Buffer *out, const Sample *period);
bool describe_overall(Buffer *out, const Sample *period);
bool describe_balance(Buffer *out, const Sample *period);
bool describe_processes(Buffer *out, const Sample *period);
bool describe_disks(Buffer *out, const Sample *period);
bool describe_memory(Buffer *out, const Sample *period);
bool describe_interfaces(Buffer *out, const Sample *period);
bool describe_tcp(Buffer *out, const Sample *period);
bool describe_overview(Buffer *out, const Sample *period);
