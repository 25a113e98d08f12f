// The books on one kind of memory, blocks or mappings: who allocated what is still there, and who
// frees what was there before.
//
// A watch is a time in which every call is seen. What happens between two watches is unknown, so
// each is judged by itself, and evenly at both ends. A block that was allocated in its first two
// thirds and outlives it is kept. A block from before it that is freed in its last two thirds is
// released. Both have then lived a third of the watch, so short-lived blocks are neither, and
// whatever only turns over has as many releases as it keeps blocks.
#pragma once

#include "collectors/probes/leaks/track.h"
#include "collectors/probes/waits/sites.h"

// What one stack has done. A bucket's weight is blocks, and its sum bytes.
typedef struct HeapSite {
    const Site *site;
    pid_t pid;       // -1 for several
    ByteLevel level; // the bytes that it has allocated in this watch and that are still there
    Track kept;      // in the watches that have ended
    Track released;
    Bucket kept_now; // in this one, as of accounts_count()
    Bucket released_now;
    size_t keeping_watches;
    double lost_again; // the kept blocks that a later watch saw freed or handed out anew
} HeapSite;

// A call that allocates or frees.
typedef struct HeapCall {
    const Site *site;
    pid_t pid;
    uint64_t space; // stands for the process between two execs
    double called_seconds;
    double seconds;
    uint64_t address;
    uint64_t bytes; // 0 for a free of unknown size
} HeapCall;

typedef struct Release {
    HeapSite *by;
    double seconds;
    uint64_t bytes;
    uint64_t call_number;
} Release;

// It starts zeroed.
typedef struct Accounts {
    KeyMap sites;       // of HeapSite, by Site
    KeyMap partners;    // by the HeapSites that allocated and that freed an old block
    KeyMap blocks;      // of this watch, by space and address
    KeyMap kept_blocks; // of earlier ones
    ARRAY_OF(Release) releases;
    size_t kept_cursor;
    uint64_t calls; // in this watch
    Key last_freed;
    bool is_watching;
    double watch_from_seconds;
    Track watched; // the seconds in which blocks could be kept, of the watches that have ended
} Accounts;

void accounts_free(Accounts *accounts);

void accounts_begin_watch(Accounts *accounts, double seconds);
void accounts_end_watch(Accounts *accounts, double seconds);
// Whether the watch has to end, to bound usetop's own memory.
bool accounts_are_full(const Accounts *accounts);
// Fills in each site's kept_now and released_now, and returns the seconds that they stand for.
double accounts_count(Accounts *accounts, double seconds);

// Whether this watch knows a block at the call's address.
bool accounts_hold(const Accounts *accounts, const HeapCall *call);
void accounts_allocate(Accounts *accounts, const HeapCall *call);
// The caller is charged with what it adds. `old_bytes` may be 0 for unknown.
void accounts_resize(Accounts *accounts, const HeapCall *call, uint64_t old_address,
                     uint64_t old_bytes);
void accounts_deallocate(Accounts *accounts, const HeapCall *call);
// The same for a range, which may take in parts of several blocks.
void accounts_unmap(Accounts *accounts, const HeapCall *call);

typedef struct BlockExtent {
    uint64_t address;
    uint64_t bytes;
} BlockExtent;

// Some kept blocks that were never resized, and others at the next call. Returns their number.
size_t accounts_list_kept(Accounts *accounts, uint64_t space, BlockExtent blocks[], size_t most);
// For one of them that has turned out to be free.
void accounts_lose_kept(Accounts *accounts, uint64_t space, uint64_t address);

// Frees all blocks of the spaces that are keys of `spaces`.
void accounts_forget(Accounts *accounts, const KeyMap *spaces, double seconds);

bool accounts_are_partners(const Accounts *accounts, const HeapSite *allocator,
                           const HeapSite *releaser);
