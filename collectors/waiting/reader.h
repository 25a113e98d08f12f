// What the parts of the wait relation share.
#pragma once

#include "collectors/probes/waits/causes.h"
#include "collectors/waiting/descriptors.h"
#include "collectors/waiting/remote_mounts.h"
#include "collectors/waiting/socket_map.h"
#include "collectors/waiting/wait.h"

struct WaitReader {
    KernelFiles *files;
    WaitEffort effort;
    unsigned hidden;
    DescriptorIndex descriptors;
    SocketMap sockets;
    Buffer file_locks; // the text of /proc/locks
    int64_t file_locks_nanoseconds;
    KeyMap memories; // by pid: whether it can be read without hanging
    MountsOfProcess mounts;
    KeyMap devices; // their names, by number
};

// One thread's wait, while it is being worked out.
typedef struct Sleeper {
    WaitReader *reader;
    const ThreadState *thread;
    Wait *wait;
    bool wants_holders;
} Sleeper;

static inline pid_t sleeper_pid(const Sleeper *sleeper)
{
    return sleeper->thread->task.pid;
}

// Where a thread sleeps in the kernel.
typedef struct KernelPlace {
    char function[64];  // that of the cause, or else the innermost; empty once it has woken
    const Cause *cause; // NULL for none that is known
} KernelPlace;

KernelPlace kernel_place_of(KernelFiles *files, WatchedTask task);

// Each of these fills in the wait.
void wait_on_descriptor(const Sleeper *sleeper, Awaited awaited);
// A relative one begins at the descriptor `folder`, or with AT_FDCWD at the working directory.
void wait_on_path(const Sleeper *sleeper, int folder, uint64_t address);
// By the kernel's stack alone, with the file that the call is about, or "".
void wait_in_kernel(const Sleeper *sleeper, const KernelPlace *place, const char *file);
// For a call whose arguments are hidden or unknown.
void wait_without_arguments(const Sleeper *sleeper, const KernelPlace *place);
// With a descriptor of -1 where that is hidden.
void wait_on_file_lock(const Sleeper *sleeper, int descriptor);
void wait_on_children(const Sleeper *sleeper);
void wait_on_signal(const Sleeper *sleeper);
void wait_on_futex(const Sleeper *sleeper);
void wait_on_socket(const Sleeper *sleeper, const SocketFacts *socket, bool writes);
void wait_on_connect(const Sleeper *sleeper, const SocketFacts *socket);
// For poll, select and epoll.
void wait_on_any(const Sleeper *sleeper, const AwaitedList *awaited);
// False, and nothing is filled in, unless it is a database's process that waits for a lock.
bool wait_on_database_lock(const Sleeper *sleeper);

// These tell by the call's arguments, and by the name, where a closer look is needless.
bool futex_may_have_owner(const ThreadState *thread);
bool is_name_of_database(const char *name);

// Whether a connection's server is known to be doing something else than listening to it.
bool server_is_occupied(WaitReader *reader, const SocketFacts *socket);
// Appends the descriptors of the other end of a pipe.
void pipe_peers(WaitReader *reader, const char *link, bool writes, HeldList *peers);
// Makes those processes the holders, but the sleeper's own only if there is no other. Frees the
// list.
void wait_take_holders(const Sleeper *sleeper, HeldList *holders);
// Appends the descriptors that a thread sleeps on. False if they cannot be known.
bool awaited_list(WaitReader *reader, const ThreadState *thread, AwaitedList *awaited);
// Appends those of every epoll instance that a process has.
void awaited_by_any_epoll(KernelFiles *files, pid_t pid, AwaitedList *awaited);
