// The command after "--". It is held before exec until the probe has started, so nothing of it is
// missed.
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct Child {
    pid_t pid;
    int channel; // tells it to go on, and carries errno back if exec fails
} Child;

bool child_fork(Child *child, char *const program[], Error *error);
// Lets it run the command. False when exec fails; errno says why.
bool child_release(Child *child);
// Its status as a shell gives it. One that was never released exits without running anything.
// A SIGTERM or SIGHUP that came or comes to usetop is passed on to it.
int child_wait(Child *child);

// For main, before it gives up any capability. It returns unless this process is such a child.
void child_resume(int count, char *words[]);
