// A disk that is slow to make a little data durable. Nobody overloads it, so those who sync are its
// victims.
#pragma once

#include "diagnose/inquiry.h"

// Whether the disk's own counters show it.
bool flushes_slowly(const Inquiry *inquiry, const Reading *disk);

// Returns false, and reports nothing, if slow syncs are not what keeps the disk busy.
bool report_slow_syncs(const Inquiry *inquiry, const Reading *disk);
