// Ties sockets to the processes that hold them.
#pragma once

#include "collectors/reading/descriptor_sweep.h"

typedef struct Socket {
    Key key;
    Row *row;             // write through row_update
    const Row *published; // the one in the previous snapshot; NULL if that lacked it
    bool is_listed;       // by the latest dump
    unsigned missed_dumps;
    size_t index; // in the list of all

    Key owner;    // of the process; zero while it is unknown
    bool is_held; // it was last seen under this descriptor of its owner
    int descriptor;
    int64_t sought_since_nanoseconds; // 0 while it is not sought
} Socket;

typedef ARRAY_OF(Socket *) SocketList;

// It starts zeroed.
typedef struct SocketOwners {
    DescriptorSweep sweep;
    const Table *processes; // at the last read
} SocketOwners;

void socket_owners_free(SocketOwners *owners);

// Remembered owners are checked and written to the rows; the others are searched for if that is
// wanted.
void tie_sockets_to_owners(const SocketList *sockets, SocketOwners *owners, Collection *collection);
