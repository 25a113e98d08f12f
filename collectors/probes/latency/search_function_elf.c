#include "collectors/probes/latency/search.h"

#include "collectors/probes/latency/call_plan.h"
#include "collectors/probes/symbols/function.h"

#include <stdlib.h>

// The rest show when they call.
enum { MOST_KNOWN_CALLERS = 256 };

typedef struct FileSearch {
    PlaceSearch *search;
    ElfFile elf;
    bool is_go;
    bool has_go_registers;
    FunctionSet readable_names;
    Addresses entries;
    Addresses slots; // through which this file calls the function, wherever that is
} FileSearch;

static bool is_mangled(const char *symbol)
{
    return span_starts_with(span_of(symbol), "_Z") || span_starts_with(span_of(symbol), "_R");
}

// The compiler's copies of a function and its versions count. Its split-off parts do not. In Go,
// what follows a dot is another function.
static bool is_named(const FileSearch *file, const char *symbol, const char *name)
{
    Span rest = span_of(symbol);
    return span_take_prefix(&rest, name) &&
           (rest.length == 0 ||
            (!file->is_go && strchr(".@", rest.bytes[0]) != NULL &&
             strstr(rest.bytes, ".cold") == NULL && strstr(rest.bytes, ".part") == NULL));
}

// Demangling is slow, so it is kept for symbols that hold the last word of the name.
static const char *readable_name(FileSearch *file, const char *symbol)
{
    const char *name = file->search->settings->names[EDGE_START];
    const char *colon = strrchr(name, ':');
    const bool may_fit = is_mangled(symbol) && strstr(symbol, ".cold") == NULL &&
                         strstr(symbol, ".part") == NULL &&
                         strstr(symbol, colon != NULL ? colon + 1 : name) != NULL;
    return may_fit ? function_of_symbol(&file->readable_names, "", symbol)->symbol : symbol;
}

static void consider_function(const ImageFunction *function, void *context)
{
    FileSearch *file = context;
    PlaceSearch *search = file->search;
    const char *name = search->settings->names[EDGE_START];
    const char *readable = readable_name(file, function->symbol);
    // Go has told its two conventions apart since it keeps the goroutine in a register.
    file->has_go_registers =
        file->has_go_registers || (file->is_go && span_ends_with(span_of(readable), ".abi0"));
    if (!is_named(file, function->symbol, name) && !is_named(file, readable, name)) {
        search_offer_name(search, EDGE_START, span_of(name), readable);
    } else if (function->is_indirect) {
        search->has_failed = !fail(search->error,
                                   "%s only picks one of several versions when the program "
                                   "starts; name the version, as usetop profile shows it",
                                   name);
    } else if (elf_file_offset_of(&file->elf, function->address, PF_X) != 0) {
        ARRAY_PUSH(&file->entries, function->address);
        if (!search->seeks_callers) {
            buffer_append(&search->symbols, function->symbol, strcspn(function->symbol, "@"));
            buffer_append_byte(&search->symbols, '\0');
        }
    }
}

static bool plan_functions(const FileSearch *file, const Code *code, CallPlan *plan)
{
    const PlaceSearch *search = file->search;
    if (file->is_go && !file->has_go_registers) {
        return fail(search->error,
                    "%s is a Go program whose moving stacks usetop cannot follow: that takes one "
                    "for 64 bits, from Go 1.18 on",
                    search->file->path);
    }
    for (size_t index = 0; index < file->entries.count; index++) {
        Error cause;
        if (!call_plan_add_function(plan, code, file->entries.items[index], &cause)) {
            return fail(search->error, "%.80s cannot be timed safely: %s",
                        search->settings->names[EDGE_START], cause.message);
        }
    }
    return true;
}

static void plan_callers(FileSearch *file, const Code *code, CallPlan *plan)
{
    PlaceSearch *search = file->search;
    Addresses *callees = &file->slots;
    for (size_t index = 0; index < file->entries.count; index++) {
        ARRAY_PUSH(callees, file->entries.items[index]);
    }
    Steps calls = {};
    callers_find(code, callees, MOST_KNOWN_CALLERS - search->known_callers, &calls);
    search->known_callers += calls.count;
    for (size_t index = 0; index < calls.count; index++) {
        call_plan_add_caller(plan, code, &calls.items[index].instruction);
    }
    free(calls.items);
}

static void place_breakpoints(FileSearch *file)
{
    PlaceSearch *search = file->search;
    Code code;
    if (!code_open(&code, search->file, search->error)) {
        search->has_failed = file->entries.count > 0;
        return;
    }
    CallPlan plan = {};
    search->has_failed = file->entries.count > 0 && !plan_functions(file, &code, &plan);
    search->has_departures = search->has_departures || plan.has_departures;
    if (search->seeks_callers && !search->has_failed) {
        plan_callers(file, &code, &plan);
    }
    for (size_t index = 0; index < plan.breakpoints.count; index++) {
        search_add_place(search, call_plan_place(&code, &plan.breakpoints.items[index]),
                         call_plan_arguments(&code));
    }
    free(plan.breakpoints.items);
    code_close(&code);
}

static void find_slots(FileSearch *file)
{
    Span rest = buffer_span(&file->search->symbols);
    for (Span symbol; span_take_until(&rest, '\0', &symbol);) {
        linkage_slots_find(&file->elf, symbol.bytes, &file->slots);
    }
}

void search_function(PlaceSearch *search)
{
    const ProgramFile *program = search->file;
    FileSearch file = {search};
    const bool may_hold_it = !search->is_in_program || !program->is_library;
    if (search->has_failed || !(may_hold_it || search->seeks_callers) ||
        !elf_file_open(&file.elf, program->descriptor, program->path, &(Error){})) {
        return;
    }
    file.is_go = elf_file_is_go(&file.elf);
    if (search->seeks_callers) {
        find_slots(&file);
    }
    if (may_hold_it) {
        image_functions_visit(program->descriptor, &(ImagePlace){program->pid, program->path},
                              consider_function, &file);
    }
    search->is_in_program =
        search->is_in_program || (file.entries.count > 0 && !program->is_library);
    if (!search->has_failed && file.entries.count + file.slots.count > 0) {
        place_breakpoints(&file);
    }
    free(file.entries.items);
    free(file.slots.items);
    function_set_free(&file.readable_names);
    elf_file_close(&file.elf);
}
