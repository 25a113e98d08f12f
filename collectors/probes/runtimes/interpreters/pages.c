#include "collectors/probes/runtimes/interpreters/pages.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, KEPT_PAGES = 31 };

static int descriptor;
static uint64_t numbers[KEPT_PAGES]; // 0 for a free place, since page 0 is never mapped
static char pages[KEPT_PAGES][PAGE_BYTES];

void pages_open(int memory)
{
    descriptor = memory;
    memset(numbers, 0, sizeof numbers);
}

static const char *page_numbered(uint64_t number)
{
    const size_t place = number % KEPT_PAGES;
    if (number == 0) {
        return NULL;
    }
    if (numbers[place] != number) {
        const ssize_t count =
            pread(descriptor, pages[place], PAGE_BYTES, (off_t)(number * PAGE_BYTES));
        numbers[place] = count == PAGE_BYTES ? number : 0;
    }
    return numbers[place] == number ? pages[place] : NULL;
}

bool pages_read(uint64_t address, void *out, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const char *page = page_numbered((address + done) / PAGE_BYTES);
        if (page == NULL) {
            return false;
        }
        const size_t offset = (address + done) % PAGE_BYTES;
        const size_t count = MIN(bytes - done, PAGE_BYTES - offset);
        memcpy((char *)out + done, page + offset, count);
        done += count;
    }
    return true;
}

uint64_t pages_word(uint64_t address)
{
    uint64_t word = 0;
    return pages_read(address, &word, sizeof word) ? word : 0;
}
