// Capabilities. They belong to threads, and a new thread copies those of its parent.
//
// Capabilities that come from the program's file, by setcap or setuid, are lent: they stay switched
// off, except in the sampler while a collector reads counters. They never serve a path or process
// that the user names.
#pragma once

#include <linux/capability.h>

// First thing in main: gives up what usetop never uses, and switches lent capabilities off.
void privileges_trim(void);

// Switches this thread's lent capabilities on or off. Does nothing without any.
void privileges_use_lent(bool on);

// Gives this thread's lent capabilities up for good.
void privileges_return_lent(void);

// Whether this thread can use a capability (CAP_NET_ADMIN, ...) right now.
bool privileges_have(int capability);
