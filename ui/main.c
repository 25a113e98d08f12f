#include "base/character_set.h"
#include "base/heap.h"
#include "base/privileges.h"
#include "collectors/containers/host.h"
#include "ui/cli/command_line.h"
#include "ui/probes/child.h"

int main(int count, char *words[])
{
    child_resume(count, words);
    privileges_trim(host_visit());
    heap_tune();
    character_set_adopt();
    return command_line_run(count, words);
}
