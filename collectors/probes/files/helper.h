// A child process for work that may never come back.
//
// A thread cannot do such work. One that waits for a request which a FUSE server has read cannot be
// killed, and until it ends its process cannot be reaped and the pipes of its output stay open. A
// helper holds none of usetop's descriptors, so it can be left behind.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// It starts zeroed.
typedef struct Helper {
    pid_t pid; // 0 while there is none
    int channel;
} Helper;

// `serve` runs in the helper, and should return once the channel ends. On failure errno says why.
bool helper_start(Helper *helper, const char *name, void (*serve)(int channel));

// Waits until a message or the helper's end can be read, or until the helper has been blocked for
// so long. Time that it spends working or waiting for a CPU is no sign of a hang.
bool helper_await(const Helper *helper, int64_t patience_nanoseconds);

// Ends the channel and waits for the helper to finish, with that patience.
void helper_stop(Helper *helper, int64_t patience_nanoseconds);
// Kills it, which takes effect once the kernel lets go of it.
void helper_abandon(Helper *helper);

// A message of a size that both sides know, with a descriptor or -1.
bool channel_send(int channel, const void *message, size_t bytes, int descriptor);
bool channel_receive(int channel, void *message, size_t bytes, int *descriptor);
