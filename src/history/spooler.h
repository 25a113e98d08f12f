// A recorder on a thread of its own, so that sampling goes on while its disk is slow, hung or full.
#pragma once

#include "history/recorder.h"

typedef struct Spooler Spooler;

// Snapshots that are not live can wait for the disk, and nobody wants to wait for room for them.
// The listener is called on the spooler's thread.
Spooler *spooler_start(const RecorderSettings *settings, bool is_live, Error *error);
// Writes what still waits. False if that or anything before has failed, with the recorder's error.
bool spooler_finish(Spooler *spooler, Error *error);

// Readable once the recorder has failed.
int spooler_failure_descriptor(const Spooler *spooler);
// False once the recorder has failed.
bool spooler_add(Spooler *spooler, const Snapshot *snapshot);
