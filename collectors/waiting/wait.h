// The wait relation: what a sleeping thread waits for, and who holds that. It is read from /proc
// and sock_diag, so it needs no tracing and never stops a thread.
//
// A read can hang on a process that is stuck, so it is for probes and workers, not for the sampler.
#pragma once

#include "collectors/waiting/thread_state.h"
#include "tables/probes/why.h"

enum { MAX_WAIT_HOLDERS = 64 };

// The object of a thread that may not be looked into.
#define WAIT_IS_FORBIDDEN "not permitted"

// How the object of an idle server begins.
#define WAIT_LISTENS "listening on "

typedef struct Wait {
    Activity kind;    // ON_CPU stands for the run queue too
    char object[256]; // in words; may be empty
    // Threads wait for work in this way too, and one look cannot tell which it is.
    bool may_be_idle;
    bool was_missed;    // the thread woke before anything could be learned
    bool lacks_object;  // a socket of it is too new to be listed yet
    bool is_outdated;   // it was chosen from a poll's set by what its sockets were a moment ago
    uint32_t queued;    // the connections in the accept queue that it stands in
    bool is_writing;    // it waits for room in a pipe or socket
    bool is_for_client; // it is a server's wait for what its client sends
    bool has_terminal;  // somebody's key would end it

    dev_t device;            // of the filesystem; 0 for none or unknown
    bool is_device_inferred; // from a path, or because no other fits
    bool is_in_nfs;          // by its place in the kernel

    // Those who can end it: threads, or with a tid of 0 whole processes.
    WatchedTask holders[MAX_WAIT_HOLDERS];
    size_t holder_count;
    bool is_inferred;  // the holders only fit, and nothing proves them
    bool is_inherited; // they share one end of a pipe or connection, which some may never use
    bool has_suspects; // only one of them need be a holder, so none can be named among several
} Wait;

// What a reader has been refused.
typedef enum Hidden {
    HIDDEN_PROCESS = 1 << 0,   // all about a thread but its state
    HIDDEN_CALL = 1 << 1,      // a thread's registers and memory
    HIDDEN_HOLDER = 1 << 2,    // the descriptors of processes that may hold an object
    HIDDEN_NAMESPACE = 1 << 3, // the sockets of another network namespace
} Hidden;

// How hard a reader works to keep up with lists of the whole machine.
typedef struct WaitEffort {
    int rest_per_cost;
    int64_t stale_nanoseconds; // after which it looks for more holders than it knows
} WaitEffort;

// It belongs to one thread at a time.
typedef struct WaitReader WaitReader;

// `files` must outlive it.
WaitReader *wait_reader_new(KernelFiles *files, WaitEffort effort);
void wait_reader_free(WaitReader *reader);
// Bits of Hidden.
unsigned wait_reader_hidden(const WaitReader *reader);

void wait_read(WaitReader *reader, const ThreadState *thread, Wait *wait);
// The same for a thread that has just run: without the holders or a look at the freezer.
void wait_read_object(WaitReader *reader, const ThreadState *thread, Wait *wait);

typedef struct AcceptQueue {
    uint32_t length;
    char address[128];
} AcceptQueue;

// The longest among a process's listeners.
AcceptQueue accept_queue_read(WaitReader *reader, pid_t pid);

void wait_describe(Wait *wait, Activity kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Leaves out usetop, and one that it has already, or has no room for.
void wait_add_holder(Wait *wait, pid_t pid, pid_t tid);
void wait_add_children(Wait *wait, KernelFiles *files, pid_t parent);
