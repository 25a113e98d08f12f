// Brings what is written to a file onto its disk within seconds, on a thread of its own: on a busy
// disk a sync can take minutes, while writing to the page cache goes on.
#pragma once

typedef struct Syncer Syncer;

// `directory` holds the file's name, which is synced once; -1 for none. Both descriptors must stay
// open until the syncer is stopped.
Syncer *syncer_start(int file, int directory);
// Waits for a last sync, and returns as the next one does.
int syncer_stop(Syncer *syncer);

// Says that the file has changed. Returns the errno of a sync that failed since the last call, or
// 0.
int syncer_note_write(Syncer *syncer);
