// /proc/locks lists each waiter, marked "->", under the number of the lock that blocks it:
//
//   3: FLOCK  ADVISORY  WRITE 812 fe:00:131 0 EOF
//   3: -> FLOCK  ADVISORY  WRITE 815 fe:00:131 0 EOF
//
// The pid is that of whoever took the lock, who may have passed it on and exited. That of an OFD
// lock is -1. Such holders are found by the "lock:" lines of their fdinfo.
#include "collectors/waiting/reader.h"

#include <stdlib.h>

// Reading the file waits for an RCU grace period, and holds up others' locking for a moment.
static const int64_t rest_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;

typedef struct FileLock {
    bool is_waiter;
    int64_t pid;
    uint64_t inode;
} FileLock;

static FileLock parse_lock(Span line)
{
    FileLock lock = {};
    Span word;
    span_take_word(&line, &word);
    span_take_word(&line, &word);
    lock.is_waiter = span_equals(word, "->");
    for (int skipped = 0; skipped < 2 + lock.is_waiter; skipped++) {
        span_take_word(&line, &word);
    }
    span_take_signed(&line, &lock.pid);
    span_take_until(&line, ':', &word);
    span_take_until(&line, ':', &word);
    span_take_unsigned(&line, &lock.inode);
    return lock;
}

static Span lock_lines(WaitReader *reader)
{
    const int64_t age = clock_monotonic_nanoseconds() - reader->file_locks_nanoseconds;
    Span text;
    if (age > rest_nanoseconds && kernel_read(reader->files, &text, "proc/locks")) {
        reader->file_locks.length = 0;
        buffer_append(&reader->file_locks, text.bytes, text.length);
        reader->file_locks_nanoseconds = clock_monotonic_nanoseconds();
    }
    return buffer_span(&reader->file_locks);
}

// The lock that blocks the sleeper; zero if there is none. An `inode` of 0 stands for any.
static FileLock find_blocker(const Sleeper *sleeper, uint64_t inode)
{
    Span text = lock_lines(sleeper->reader);
    FileLock held = {};
    for (Span line; span_take_line(&text, &line);) {
        const FileLock lock = parse_lock(line);
        if (!lock.is_waiter) {
            held = lock;
        } else if (lock.pid == sleeper_pid(sleeper) && (inode == 0 || lock.inode == inode)) {
            return held;
        }
    }
    return (FileLock){};
}

static int descriptor_of_inode(const Sleeper *sleeper, uint64_t inode)
{
    PidList descriptors = {};
    const pid_t id = descriptors_of(sleeper->reader->files, sleeper_pid(sleeper), &descriptors);
    int found = -1;
    for (size_t index = 0; found < 0 && index < descriptors.count; index++) {
        struct statx status;
        if (descriptor_status(sleeper->reader->files, id, descriptors.items[index], &status) &&
            status.stx_ino == inode) {
            found = descriptors.items[index];
        }
    }
    free(descriptors.items);
    return found;
}

static void add_holders_by_descriptor(const Sleeper *sleeper, const char *path, uint64_t inode)
{
    HeldList openers = {};
    holders_of(sleeper->reader, path, &openers);
    HeldList holders = {};
    for (size_t index = 0; index < openers.count; index++) {
        Span facts;
        Span line;
        if (descriptor_facts(sleeper->reader->files, openers.items[index], &facts) &&
            span_find_line(facts, "lock:", &line) && parse_lock(line).inode == inode) {
            ARRAY_PUSH(&holders, openers.items[index]);
        }
    }
    free(openers.items);
    wait_take_holders(sleeper, &holders);
}

static bool has_lock_on(const Sleeper *sleeper, pid_t pid, const char *path)
{
    HeldList opened = {};
    holders_in(sleeper->reader->files, pid, path, &opened);
    bool has_lock = opened.count == 0; // It may know the file by another name, or be forbidden.
    for (size_t index = 0; !has_lock && index < opened.count; index++) {
        Span facts;
        Span line;
        has_lock = descriptor_facts(sleeper->reader->files, opened.items[index], &facts) &&
                   span_find_line(facts, "lock:", &line);
    }
    free(opened.items);
    ThreadState thread;
    return has_lock &&
           thread_state_read_without_account(sleeper->reader->files,
                                             (WatchedTask){pid, process_living_id(pid)}, &thread);
}

void wait_on_file_lock(const Sleeper *sleeper, int descriptor)
{
    KernelFiles *files = sleeper->reader->files;
    const pid_t tid = sleeper->thread->task.tid;
    if (descriptor < 0) {
        descriptor = descriptor_of_inode(sleeper, find_blocker(sleeper, 0).inode);
    }
    const DescriptorLink link = descriptor_link(files, tid, descriptor);
    wait_describe(sleeper->wait, ON_FILE_LOCK, "%s", link.text);
    struct statx status;
    if (!sleeper->wants_holders || !descriptor_status(files, tid, descriptor, &status)) {
        return;
    }
    const pid_t taker = (pid_t)find_blocker(sleeper, status.stx_ino).pid;
    if (taker > 0 && has_lock_on(sleeper, taker, link.text)) {
        wait_add_holder(sleeper->wait, taker, 0);
    } else {
        add_holders_by_descriptor(sleeper, link.text, status.stx_ino);
    }
}
