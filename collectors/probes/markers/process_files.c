#include "collectors/probes/markers/files.h"

#include "base/key_map.h"
#include "collectors/probes/symbols/mappings.h"

#include <stdlib.h>
#include <unistd.h>

static void visit_mapping(const Mapping *mapping, ProgramFile file, KeyMap *seen,
                          FileVisitor *visitor)
{
    const Key key = {mapping->device, mapping->inode};
    if (mapping->inode == 0 || key_map_get(seen, key) != NULL) {
        return;
    }
    file.path = mapping->path;
    OutsideFile found;
    const bool is_found = mapping_find_file(mapping, file.pid, &found);
    file.handle = found.handle;
    file.descriptor = is_found ? outside_file_open(&found, visitor->parts) : -1;
    if (file.descriptor >= 0) {
        key_map_put(seen, key, seen);
        visitor->visit(&file, visitor->context);
        close(file.descriptor);
    } else if (visitor->missed.length == 0) {
        buffer_append_string(&visitor->missed, mapping->path);
    }
    if (is_found) {
        close(file.handle);
    }
}

static bool visit_process(pid_t pid, KeyMap *seen, FileVisitor *visitor)
{
    Mappings mappings = {};
    if (!mappings_read(&mappings, pid)) {
        return false;
    }
    const pid_t id = process_living_id(pid);
    char *program = process_program_read(id);
    for (int is_library = 0; is_library <= 1; is_library++) {
        for (size_t index = 0; index < mappings.count; index++) {
            if ((strcmp(mappings.items[index].path, program) != 0) == is_library) {
                const ProgramFile file = {.pid = id, .is_library = is_library};
                visit_mapping(&mappings.items[index], file, seen, visitor);
            }
        }
    }
    mappings_free(&mappings);
    free(program);
    return true;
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

void program_files_of_processes(const PidList *pids, FileVisitor *visitor)
{
    KeyMap seen = {};
    for (size_t index = 0; index < pids->count; index++) {
        visit_process(pids->items[index], &seen, visitor);
    }
    key_map_free(&seen, NULL);
}
