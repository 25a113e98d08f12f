// Capabilities. They belong to threads, and a new thread copies those of its parent.
//
// File capabilities, which come from setcap or setuid, stay switched off, except in the sampler
// while a collector reads counters. They never serve a path or process that the user names.
#pragma once

#include <linux/capability.h>

// First thing in main: gives up what usetop never uses, and switches file capabilities off.
// `changes_root` keeps what a thread needs to join other mounts.
void privileges_trim(bool changes_root);

// Switches this thread's file capabilities on or off. Does nothing without any.
void file_capabilities_enable(bool on);

// Gives this thread's file capabilities up for good.
void file_capabilities_drop(void);

// Whether this thread can use a capability (CAP_NET_ADMIN, ...) right now.
bool privileges_have(int capability);
