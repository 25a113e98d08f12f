#include "collectors/probes/markers/files.h"

#include "base/key_map.h"
#include "collectors/probes/symbols/mappings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void visit_mapping(const Mapping *mapping, ProgramFile file, KeyMap *seen,
                          FileVisitor *visitor)
{
    const Key key = {mapping->device, mapping->inode};
    if (mapping->inode == 0 || key_map_get(seen, key) != NULL) {
        return;
    }
    key_map_put(seen, key, seen);
    file.path = mapping->path;
    file.descriptor = mapping_open(mapping, file.pid);
    if (file.descriptor >= 0) {
        visitor->visit(&file, visitor->context);
        close(file.descriptor);
    } else if (visitor->missed.length == 0) {
        buffer_append_string(&visitor->missed, mapping->path);
    }
}

static bool visit_process(pid_t pid, KeyMap *seen, FileVisitor *visitor)
{
    Buffer text = {};
    const bool is_read = process_file_read(pid, "maps", &text);
    const int error_number = errno;
    Mappings mappings = {};
    mappings_parse(&mappings, buffer_span(&text));
    buffer_free(&text);

    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct stat program = {};
    stat(path, &program);
    for (int is_library = 0; is_library <= 1; is_library++) {
        for (size_t index = 0; index < mappings.count; index++) {
            if ((mappings.items[index].inode != program.st_ino) == is_library) {
                const ProgramFile file = {.pid = pid, .is_library = is_library};
                visit_mapping(&mappings.items[index], file, seen, visitor);
            }
        }
    }
    mappings_free(&mappings);
    errno = error_number;
    return is_read;
}

bool program_files_of_target(const ProbeTarget *target, FileVisitor *visitor, Error *error)
{
    KeyMap seen = {};
    if (!visit_process(target->pid, &seen, visitor)) {
        return fail(error, "cannot read the mappings of process %d: %m", target->pid);
    }
    PidList pids = {};
    probe_target_processes(target, &pids);
    for (size_t index = 1; index < pids.count; index++) {
        visit_process(pids.items[index], &seen, visitor);
    }
    free(pids.items);
    key_map_free(&seen, NULL);
    return true;
}
