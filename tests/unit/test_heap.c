#include "base/allocate.h"
#include "base/heap.h"
#include "tests/unit/support/expect.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK_BYTES = 16 << 10, BLOCK_COUNT = 2048 };

static bool is_resident(uintptr_t address)
{
    const uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char state = 0;
    assert_int_equal(mincore((void *)page, 1, &state), 0); // NOLINT(performance-no-int-to-ptr)
    return (state & 1) != 0;
}

TEST(what_a_burst_freed_goes_back_to_the_kernel)
{
    heap_tune();
    char *blocks[BLOCK_COUNT];
    for (size_t index = 0; index < BLOCK_COUNT; index++) {
        blocks[index] = memset(allocate(BLOCK_BYTES), 1, BLOCK_BYTES);
    }
    const bool is_glibc_heap = mallinfo2().uordblks >= (size_t)BLOCK_BYTES * BLOCK_COUNT;
    const uintptr_t middle = (uintptr_t)blocks[BLOCK_COUNT / 2];
    // The last block stays, so that the heap cannot simply end sooner.
    for (size_t index = 0; index < BLOCK_COUNT - 1; index++) {
        free(blocks[index]);
    }
    const bool was_resident = is_resident(middle);
    heap_trim_if_slack();
    const bool stays_resident = is_resident(middle);
    free(blocks[BLOCK_COUNT - 1]);
    if (!is_glibc_heap) {
        print_message("a sanitizer has replaced the allocator\n");
        skip();
    }
    assert_true(was_resident);
    assert_false(stays_resident);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_burst_freed_goes_back_to_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
