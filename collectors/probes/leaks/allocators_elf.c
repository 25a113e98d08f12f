#include "collectors/probes/leaks/allocators.h"

#include "collectors/probes/latency/call_plan.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct EntryPoint {
    uint64_t address;
    AllocatorCall call;
} EntryPoint;

typedef struct EntryPoints {
    ARRAY_OF(EntryPoint) all;
    uint64_t malloc_address; // 0 in a file that is no allocator
} EntryPoints;

static void consider_function(const ImageFunction *function, void *context)
{
    EntryPoints *entries = context;
    const AllocatorCall call = allocator_call_named(function->symbol);
    if (call == NO_ALLOCATOR_CALL || function->is_indirect || function->address == 0) {
        return;
    }
    entries->malloc_address =
        is_malloc(function->symbol) ? function->address : entries->malloc_address;
    for (size_t index = 0; index < entries->all.count; index++) {
        if (entries->all.items[index].address == function->address) {
            return;
        }
    }
    ARRAY_PUSH(&entries->all, (EntryPoint){function->address, call});
}

static void add_place(Allocators *allocators, const ProgramFile *file, const Code *code,
                      EntryPoint at)
{
    const UprobePlace place = {.offset = elf_file_offset_of(&code->file, at.address, PF_X)};
    places_add(&allocators->places[at.call], place, file, &allocators->trouble);
}

// A free that went unseen would make a leak of everything, so without one nothing is watched.
static bool sees_every_free(const Code *code, const EntryPoints *entries)
{
    size_t frees = 0;
    for (size_t index = 0; index < entries->all.count; index++) {
        const EntryPoint entry = entries->all.items[index];
        if (entry.call == LIKE_FREE && code_breakpoint_for(code, entry.address) == 0) {
            return false;
        }
        frees += entry.call == LIKE_FREE;
    }
    return frees > 0;
}

static bool can_leave_frame(const Code *code, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    const bool has_rule = dwarf_cfi_addrframe(code->frames, address, &frame) == 0;
    free(frame);
    return has_rule;
}

static void place_breakpoints(Allocators *allocators, const ProgramFile *file, const Code *code,
                              const EntryPoints *entries)
{
    CallPlan plan = {};
    for (size_t index = 0; index < entries->all.count; index++) {
        EntryPoint entry = entries->all.items[index];
        Error cause;
        if (entry.call == LIKE_FREE || call_plan_add_function(&plan, code, entry.address, &cause)) {
            entry.address = code_breakpoint_for(code, entry.address);
            add_place(allocators, file, code, entry);
        } else {
            fail(&allocators->trouble, "a function of %.80s takes no breakpoints: %s", file->path,
                 cause.message);
        }
    }
    for (size_t index = 0; index < plan.breakpoints.count; index++) {
        const Breakpoint *exit = &plan.breakpoints.items[index];
        Instruction jump;
        if ((exit->roles & (CALL_RETURNS | CALL_MAY_RETURN)) != 0) {
            add_place(allocators, file, code, (EntryPoint){exit->address, ALLOCATOR_RETURN});
        } else if ((exit->roles & CALL_DEPARTS) != 0 && code_decode(code, exit->address, &jump) &&
                   jump.flow == FLOW_JUMP) {
            add_place(allocators, file, code, (EntryPoint){exit->address, ALLOCATOR_DEPARTURE});
        }
    }
    free(plan.breakpoints.items);
    if (!can_leave_frame(code, entries->malloc_address)) {
        fail(&allocators->trouble, "the malloc of %.80s has no unwinding information", file->path);
    }
}

static void add_allocator(Allocators *allocators, const ProgramFile *file, const char *name,
                          const EntryPoints *entries)
{
    Code code;
    if (!code_open(&code, file, &allocators->trouble)) {
        return;
    }
    if (code.set == X86_32) {
        fail(&allocators->trouble, "%.80s is for 32 bits", file->path);
    } else if (!sees_every_free(&code, entries)) {
        fail(&allocators->trouble, "the frees of %.80s cannot be seen", file->path);
    } else {
        place_breakpoints(allocators, file, &code, entries);
        if (allocators->file_name[0] == '\0' || is_glibc(allocators->file_name)) {
            snprintf(allocators->file_name, sizeof allocators->file_name, "%s", name);
        }
    }
    code_close(&code);
}

static bool is_new(Allocators *allocators, const ProgramFile *file)
{
    struct stat status = {};
    fstat(file->descriptor, &status);
    const Key key = {span_hash(span_of(file->path)), (uint64_t)status.st_size};
    const bool was_seen = key_map_get(&allocators->seen_files, key) != NULL;
    key_map_put(&allocators->seen_files, key, allocators);
    return !was_seen;
}

static void search_file(const ProgramFile *file, void *context)
{
    Allocators *allocators = context;
    if (!is_new(allocators, file)) {
        return;
    }
    const char *name = basename(file->path);
    ElfFile elf = elf_file_read(file->descriptor);
    const CollectedHeap *collected = elf_file_is_go(&elf) ? &go_heap : collected_heap_of(name);
    elf_file_close(&elf);
    allocators->collected = collected != NULL ? collected : allocators->collected;

    // The dynamic linker has an allocator for its own start.
    EntryPoints entries = {};
    if (!is_dynamic_linker(name)) {
        image_functions_visit(file->descriptor, &(ImagePlace){file->pid, file->path},
                              consider_function, &entries);
    }
    if (entries.malloc_address != 0) {
        add_allocator(allocators, file, name, &entries);
    }
    free(entries.all.items);
}

void allocators_search(Allocators *allocators, const PidList *pids)
{
    FileVisitor visitor = {search_file, allocators, ELF_TABLES_AND_CODE};
    program_files_of_processes(pids, &visitor);
    buffer_free(&visitor.missed);
}
