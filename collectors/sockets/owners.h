// Ties sockets to the processes that hold them.
#pragma once

#include "collectors/reading/descriptor_sweep.h"

typedef struct Socket {
    Key key;
    Row *row; // the one in the draft; NULL if the latest dump lacked it
    unsigned missed_dumps;

    Key owner;    // of the process; zero while it is unknown
    bool is_held; // it was last seen under this descriptor of its owner
    int descriptor;
    int64_t sought_since_nanoseconds; // 0 while it is not sought
} Socket;

// `sockets` holds each Socket. Remembered owners are checked and written to the
// rows; the others are searched for if that is wanted.
void tie_sockets_to_owners(const KeyMap *sockets, DescriptorSweep *sweep, Collection *collection);
