#include "base/privileges.h"
#include "ui/commands/command.h"
#include "ui/probes/child.h"

#include <locale.h>
#include <malloc.h>

// Every refresh frees and allocates the same few large arrays. Kept in one heap, they are used
// again instead of being mapped and faulted in anew.
static void tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

int main(int count, char *words[])
{
    child_resume(count, words);
    privileges_trim();
    tune_allocator();
    setlocale(LC_CTYPE, "");
    return command_line_run(count, words);
}
