// The kernel knows no owner of a plain futex, but glibc writes one beside it: 8 bytes on for a
// mutex, and at byte 24 of a rwlock whose readers sleep on byte 8 and writers on byte 12. A futex
// that inherits priority holds the owner itself, and one that is joined holds the thread's id.
// These ids are those of the process's own pid namespace.
#include "collectors/probes/target.h"
#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <stdlib.h>

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

enum {
    MUTEX_CONTENDED = 2,
    MUTEX_OWNER_WORD = 2,
    RWLOCK_HELD_AND_AWAITED = 3,
    RWLOCK_OWNER_WORD_FROM_READER = 4,
    RWLOCK_OWNER_WORD_FROM_WRITER = 3,
    FUTEX_WORDS = 5,
    LOWEST_JOINED_ID = 4,
};

// The id here of the sleeper's fellow thread; 0 if it has none such.
static pid_t fellow_thread(const Sleeper *sleeper, uint32_t inner_id)
{
    KernelFiles *files = sleeper->reader->files;
    const pid_t pid = sleeper_pid(sleeper);
    if (inner_id == 0 || inner_id > FUTEX_TID_MASK) {
        return 0;
    }
    if (task_is_known_as(files, pid, pid)) {
        return kernel_path_exists(files, "proc/%d/task/%u", pid, inner_id) ? (pid_t)inner_id : 0;
    }
    PidList tids = {};
    threads_of(files, pid, &tids);
    pid_t found = 0;
    for (size_t index = 0; found == 0 && index < tids.count; index++) {
        found = task_is_known_as(files, tids.items[index], (pid_t)inner_id) ? tids.items[index] : 0;
    }
    free(tids.items);
    return found;
}

// The owner of a lock in shared memory may be in another process.
static void add_owner(const Sleeper *sleeper, uint32_t inner_id, bool is_shared)
{
    const pid_t pid = sleeper_pid(sleeper);
    const pid_t tid = sleeper->wants_holders ? fellow_thread(sleeper, inner_id) : 0;
    ProbeTarget owner;
    if (tid != 0) {
        wait_add_holder(sleeper->wait, pid, tid);
    } else if (sleeper->wants_holders && is_shared && inner_id != 0 &&
               task_is_known_as(sleeper->reader->files, pid, pid) &&
               probe_target_find((pid_t)inner_id, &owner, &(Error){})) {
        wait_add_holder(sleeper->wait, owner.pid, (pid_t)inner_id);
    }
}

static uint32_t command_of(const ThreadState *thread)
{
    return (uint32_t)thread->arguments[1] & (uint32_t)FUTEX_CMD_MASK;
}

bool futex_may_have_owner(const ThreadState *thread)
{
    const uint32_t expected = (uint32_t)thread->arguments[2];
    return command_of(thread) == FUTEX_LOCK_PI || command_of(thread) == FUTEX_LOCK_PI2 ||
           expected == MUTEX_CONTENDED || expected == RWLOCK_HELD_AND_AWAITED ||
           ((expected & FUTEX_WAITERS) != 0 && (expected & FUTEX_OWNER_DIED) == 0);
}

void wait_on_futex(const Sleeper *sleeper)
{
    Wait *wait = sleeper->wait;
    const ThreadState *thread = sleeper->thread;
    const uint64_t address = thread->arguments[0];
    const uint32_t command = command_of(thread);
    const bool is_shared = (thread->arguments[1] & FUTEX_PRIVATE_FLAG) == 0;
    const uint32_t expected = (uint32_t)thread->arguments[2];
    uint32_t words[FUTEX_WORDS] = {};
    const bool inherits = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
    if (thread->has_registers && (inherits || expected != 0)) {
        memory_read(sleeper->reader, thread->task, address, words, sizeof words);
    }
    const bool is_robust = (expected & FUTEX_WAITERS) != 0 && words[MUTEX_OWNER_WORD] != 0 &&
                           (expected & FUTEX_TID_MASK) == words[MUTEX_OWNER_WORD];
    const bool is_plain =
        expected == MUTEX_CONTENDED &&
        (command == FUTEX_WAIT || fellow_thread(sleeper, words[MUTEX_OWNER_WORD]) != 0);
    const uint32_t writer = words[address % sizeof(uint64_t) != 0 ? RWLOCK_OWNER_WORD_FROM_WRITER
                                                                  : RWLOCK_OWNER_WORD_FROM_READER];
    if (!thread->has_registers) {
        wait_describe(wait, ON_LOCK, "futex");
        wait->may_be_idle = true;
    } else if (inherits || is_robust || is_plain) {
        wait_describe(wait, ON_LOCK, "mutex %#" PRIx64, address);
        add_owner(sleeper, inherits ? words[0] & FUTEX_TID_MASK : words[MUTEX_OWNER_WORD],
                  is_shared);
    } else if (expected == RWLOCK_HELD_AND_AWAITED && fellow_thread(sleeper, writer) != 0) {
        wait_describe(wait, ON_LOCK, "rwlock %#" PRIx64,
                      (address & ~UINT64_C(7)) - sizeof(uint64_t));
        add_owner(sleeper, writer, is_shared);
    } else if (is_shared && expected >= LOWEST_JOINED_ID && fellow_thread(sleeper, expected) != 0) {
        wait_describe(wait, ON_IDLE, "join");
        add_owner(sleeper, expected, false);
    } else {
        wait_describe(wait, ON_LOCK, "futex %#" PRIx64, address);
        wait->may_be_idle = true;
    }
}
