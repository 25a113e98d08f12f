// What a descriptor is, and which processes hold the same thing.
#pragma once

#include "collectors/reading/pace.h"
#include "collectors/waiting/wait.h"

typedef struct Awaited {
    int descriptor;
    bool reads;
    bool writes;
    bool is_edge_triggered; // so it is registered for writing whether or not it has to wait
} Awaited;

typedef ARRAY_OF(Awaited) AwaitedList;

typedef struct Held {
    pid_t pid;
    int descriptor;
    pid_t living_id; // where /proc shows it, if not under the pid; else 0
} Held;

typedef ARRAY_OF(Held) HeldList;

// It starts zeroed.
typedef struct DescriptorIndex {
    KeyMap by_link; // a HeldList by the hash of where the descriptors lead
    bool has_gaps;  // some processes are forbidden
    Pace pace;
} DescriptorIndex;

void descriptor_index_free(DescriptorIndex *index);

typedef struct DescriptorLink {
    char text[512]; // "pipe:[12]", "socket:[13]" or a path; empty if it cannot be read
} DescriptorLink;

#define EPOLL_LINK "anon_inode:[eventpoll]"

DescriptorLink descriptor_link(KernelFiles *files, pid_t id, int descriptor);
DescriptorLink socket_link(uint64_t inode);
// Its type, device and inode as the kernel last knew them, so that no filesystem is waited for.
bool descriptor_status(KernelFiles *files, pid_t id, int descriptor, struct statx *status);
// Whether it was opened for writing, or else for reading.
bool descriptor_allows(KernelFiles *files, Held held, bool writing);
bool descriptor_facts(KernelFiles *files, Held held, Span *fdinfo);
// Returns the id under which /proc shows them: see process_living_id.
pid_t descriptors_of(KernelFiles *files, pid_t pid, PidList *descriptors);

// Appends the descriptors, of any process but usetop, that lead to `link`.
void holders_of(WaitReader *reader, const char *link, HeldList *holders);
// The same among those of one process, read afresh.
void holders_in(KernelFiles *files, pid_t pid, const char *link, HeldList *holders);
// To be called when a holder that must exist was not found.
void note_missing_holder(WaitReader *reader);
