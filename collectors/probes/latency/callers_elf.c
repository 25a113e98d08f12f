#include "collectors/probes/latency/callers.h"

#include "collectors/probes/latency/call_plan.h"
#include "collectors/probes/symbols/mappings.h"

#include <stdlib.h>
#include <unistd.h>

static bool add_in_file(const ProgramFile *file, uint64_t offset, Places *places)
{
    Code code;
    if (!code_open(&code, file, &(Error){})) {
        return false;
    }
    CallPlan plan = {};
    Instruction call;
    bool is_added = call_ending_at(&code, elf_file_address_of(&code.file, offset), &call) &&
                    call_plan_add_caller(&plan, &code, &call);
    for (size_t index = 0; is_added && index < plan.breakpoints.count; index++) {
        const UprobePlace place = call_plan_place(&code, &plan.breakpoints.items[index]);
        is_added = places_add(places, place, file, &(Error){});
    }
    free(plan.breakpoints.items);
    code_close(&code);
    return is_added;
}

static bool add_in_mapping(const Mapping *mapping, pid_t id, uint64_t offset, Places *places)
{
    OutsideFile found;
    if (!mapping_find_file(mapping, id, &found)) {
        return false;
    }
    const ProgramFile file = {outside_file_open(&found, ELF_TABLES_AND_CODE), mapping->path, id,
                              .handle = found.handle};
    const bool is_added = file.descriptor >= 0 && add_in_file(&file, offset, places);
    if (file.descriptor >= 0) {
        close(file.descriptor);
    }
    close(file.handle);
    return is_added;
}

bool places_add_caller(KeyMap *placed, pid_t pid, uint64_t return_address, Places *places)
{
    Mappings mappings = {};
    mappings_read(&mappings, pid);
    const Mapping *mapping = mappings_find(&mappings, return_address);
    bool is_placed = false;
    if (mapping != NULL && mapping->inode != 0) {
        const uint64_t offset = return_address - mapping->start + mapping->offset;
        const Key key = {mapping->inode ^ mapping->device << 32, offset};
        is_placed = key_map_get(placed, key) != NULL ||
                    add_in_mapping(mapping, process_living_id(pid), offset, places);
        if (is_placed) {
            key_map_put(placed, key, placed);
        }
    }
    mappings_free(&mappings);
    return is_placed;
}
