// Which threads may be held up by another task. A look at one costs a file, so it goes to those
// that have just fallen silent, to a few of the busy ones, and in turn to all the others.
#pragma once

#include "collectors/collector.h"

typedef ARRAY_OF(WatchedTask) TaskList;

// It starts zeroed.
typedef struct SuspectSearch {
    ARRAY_OF(const Row *) moved; // in the previous snapshot, which keeps them alive
    Key swept_up_to;
    bool is_swept; // no thread can have fallen silent unseen
    size_t looks;
} SuspectSearch;

void suspect_search_free(SuspectSearch *search);

// Appends those that are in a call in which another task can hold them up. `kin` are known to wait
// for a lock, so their fellow threads and namesakes are all looked at.
void suspects_find(SuspectSearch *search, Collection *collection, const TaskList *kin,
                   TaskList *suspects);
