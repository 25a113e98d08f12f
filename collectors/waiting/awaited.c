// The descriptors that a thread sleeps on. Those of poll and select are in its memory, and those of
// epoll in fdinfo, as lines like "tfd:  5 events: 80000019 data: ...".
#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>

enum { MOST_AWAITED = 4096 };

static void awaited_by_epoll(KernelFiles *files, Held instance, AwaitedList *awaited)
{
    Span facts = span_of("");
    descriptor_facts(files, instance, &facts);
    const size_t first = awaited->count;
    for (Span line, label;
         awaited->count - first < MOST_AWAITED && span_take_line(&facts, &line);) {
        uint64_t descriptor = 0;
        uint64_t events = 0;
        if (span_take_prefix(&line, "tfd:") && span_take_unsigned(&line, &descriptor) &&
            span_take_word(&line, &label) && span_take_hex(&line, &events)) {
            ARRAY_PUSH(awaited, (Awaited){(int)descriptor, (events & EPOLLIN) != 0,
                                          (events & EPOLLOUT) != 0, (events & EPOLLET) != 0});
        }
    }
}

void awaited_by_any_epoll(KernelFiles *files, pid_t pid, AwaitedList *awaited)
{
    HeldList instances = {};
    holders_in(files, pid, EPOLL_LINK, &instances);
    for (size_t index = 0; index < instances.count; index++) {
        awaited_by_epoll(files, instances.items[index], awaited);
    }
    free(instances.items);
}

static bool list_polled(WaitReader *reader, const ThreadState *thread, AwaitedList *awaited)
{
    struct pollfd entries[MOST_AWAITED];
    const size_t count = MIN((uint32_t)thread->arguments[1], MOST_AWAITED);
    const size_t bytes = count * sizeof entries[0];
    if (count > 0 &&
        memory_read(reader, thread->task, thread->arguments[0], entries, bytes) < bytes) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        const struct pollfd entry = entries[index];
        if (entry.fd >= 0) {
            ARRAY_PUSH(awaited, (Awaited){entry.fd, (entry.events & POLLIN) != 0,
                                          (entry.events & POLLOUT) != 0});
        }
    }
    return true;
}

static bool list_selected(WaitReader *reader, const ThreadState *thread, AwaitedList *awaited)
{
    enum { WORD_BITS = CHAR_BIT * sizeof(long) };
    const size_t count = MIN((uint32_t)thread->arguments[0], MOST_AWAITED);
    const size_t bytes = howmany(count, WORD_BITS) * sizeof(long);
    unsigned long sets[2][MOST_AWAITED / WORD_BITS] = {};
    for (size_t index = 0; index < LENGTH_OF(sets); index++) {
        const uint64_t address = thread->arguments[1 + index];
        if (address != 0 &&
            memory_read(reader, thread->task, address, sets[index], bytes) < bytes) {
            return false;
        }
    }
    for (size_t number = 0; number < count; number++) {
        const bool reads = (sets[0][number / WORD_BITS] >> number % WORD_BITS & 1) != 0;
        const bool writes = (sets[1][number / WORD_BITS] >> number % WORD_BITS & 1) != 0;
        if (reads || writes) {
            ARRAY_PUSH(awaited, (Awaited){(int)number, reads, writes});
        }
    }
    return true;
}

bool awaited_list(WaitReader *reader, const ThreadState *thread, AwaitedList *awaited)
{
    const int descriptor = (int)thread->arguments[0];
    switch (thread->call) {
    case CALL_READS:
        ARRAY_PUSH(awaited, (Awaited){descriptor, .reads = true});
        return true;
    case CALL_EPOLLS:
        awaited_by_epoll(reader->files, (Held){thread->task.tid, descriptor}, awaited);
        return true;
    case CALL_POLLS:
        return list_polled(reader, thread, awaited);
    case CALL_SELECTS:
        return list_selected(reader, thread, awaited);
    default:
        return false;
    }
}
