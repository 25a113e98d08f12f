#include "collectors/probes/leaks/glibc_chunks.h"

#include "collectors/probes/files/outside.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_CHECKED_BLOCKS = 128,
    // In the low bits of a chunk's size.
    PREVIOUS_IS_IN_USE = 1,
    IS_MAPPED = 2,
    SIZE_FLAGS = 7,
    MOST_SLACK_BYTES = 64,
};

typedef struct ChunkCheck {
    size_t count;
    BlockExtent blocks[MOST_CHECKED_BLOCKS];
    bool is_free[MOST_CHECKED_BLOCKS];
} ChunkCheck;

static ssize_t read_size_before(int memory, uint64_t address, uint64_t *size)
{
    return pread(memory, size, sizeof *size, (off_t)(address - sizeof *size));
}

// A process that has exited reads as empty, and a page that is gone as an error.
static bool is_free(int memory, BlockExtent block)
{
    uint64_t own = 0;
    const ssize_t count = read_size_before(memory, block.address, &own);
    if (count != sizeof own) {
        return count < 0 && errno == EIO;
    }
    if ((own & IS_MAPPED) != 0) {
        return false;
    }
    const uint64_t bytes = own & ~(uint64_t)SIZE_FLAGS;
    uint64_t next = PREVIOUS_IS_IN_USE;
    read_size_before(memory, block.address + bytes, &next);
    return bytes < block.bytes || bytes > block.bytes + MOST_SLACK_BYTES ||
           (next & PREVIOUS_IS_IN_USE) == 0;
}

static void check_in_helper(int memory, void *message)
{
    ChunkCheck *check = message;
    for (size_t index = 0; index < check->count; index++) {
        check->is_free[index] = is_free(memory, check->blocks[index]);
    }
}

void glibc_chunks_check(Accounts *accounts, pid_t pid, uint64_t space)
{
    ChunkCheck check = {};
    check.count = accounts_list_kept(accounts, space, check.blocks, MOST_CHECKED_BLOCKS);
    if (check.count == 0) {
        return;
    }
    OutsideFile memory = {};
    if (!outside_memory_open(&memory, pid)) {
        return;
    }
    const bool is_checked = outside_file_work(&memory, check_in_helper, &check, sizeof check);
    close(memory.handle);
    for (size_t index = 0; is_checked && index < check.count; index++) {
        if (check.is_free[index]) {
            accounts_lose_kept(accounts, space, check.blocks[index].address);
        }
    }
}
