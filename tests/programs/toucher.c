// Touches every page of a working set, over and over.
//   toucher MEBIBYTES          writes to memory of its own
//   toucher MEBIBYTES FILE     reads the file through the page cache
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LIFE_SECONDS = 120 };

int main(int count, char *words[])
{
    if (count < 2) {
        errx(2, "usage: toucher MEBIBYTES [FILE]");
    }
    alarm(LIFE_SECONDS);
    const size_t bytes = strtoul(words[1], NULL, 10) << 20;
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *pages =
        count > 2 ? mmap(NULL, bytes, PROT_READ, MAP_SHARED, open(words[2], O_RDONLY), 0)
                  : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        err(1, "mmap");
    }
    for (size_t offset = 0;; offset = (offset + page_bytes) % bytes) {
        if (count > 2) {
            (void)pages[offset];
        } else {
            pages[offset] = 1; // A page of zeros is never written to swap.
        }
    }
}
