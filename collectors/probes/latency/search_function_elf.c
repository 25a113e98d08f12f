#include "collectors/probes/latency/search.h"

#include "collectors/probes/markers/arguments.h"
#include "collectors/probes/markers/elf_file.h"
#include "collectors/probes/symbols/function.h"
#include "collectors/probes/symbols/image_symbols.h"

#include <stdio.h>

// How a machine calls a function, written as a marker's arguments are.
typedef struct Convention {
    GElf_Half machine;
    const char *arguments;
    const char *stack_pointer;
    int64_t return_address_bytes; // on the stack at the entry, and gone after the return
} Convention;

static const Convention conventions[] = {
    {EM_X86_64, "8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9", "8@%rsp", 8},
    {EM_AARCH64, "8@x0 8@x1 8@x2 8@x3 8@x4 8@x5 8@x6 8@x7", "8@sp", 0},
    {EM_NONE, ""},
};

typedef struct FileSearch {
    PlaceSearch *search;
    ElfFile elf;
    FunctionSet readable_names;
    KeyMap offsets; // a function can have several names
} FileSearch;

static bool is_mangled(const char *symbol)
{
    return span_starts_with(span_of(symbol), "_Z") || span_starts_with(span_of(symbol), "_R");
}

// The compiler's copies of a function and its versions count. Its split-off parts do not.
static bool is_named(const char *symbol, const char *name)
{
    Span rest = span_of(symbol);
    return span_take_prefix(&rest, name) &&
           (rest.length == 0 ||
            (strchr(".@", rest.bytes[0]) != NULL && strstr(rest.bytes, ".cold") == NULL &&
             strstr(rest.bytes, ".part") == NULL));
}

// They return twice, on another stack, or by unwinding from their own return address.
static bool returns_oddly(const char *symbol)
{
    static const char *const beginnings[] = {
        "setjmp",    "sigsetjmp",   "getcontext", "swapcontext",  "vfork",
        "cxa_throw", "cxa_rethrow", "Unwind_",    "pthread_exit",
    };
    const Span name = span_of(symbol + strspn(symbol, "_"));
    for (size_t index = 0; index < LENGTH_OF(beginnings); index++) {
        if (span_starts_with(name, beginnings[index])) {
            return true;
        }
    }
    return false;
}

// The kernel sees a return by replacing the return address, which some runtimes cannot bear.
static bool check_safety(const FileSearch *file, const ImageFunction *function)
{
    const PlaceSearch *search = file->search;
    const char *name = search->settings->names[EDGE_START];
    if (elf_section_named(file->elf.elf, ".note.go.buildid", &(GElf_Shdr){}) != NULL ||
        elf_section_named(file->elf.elf, ".go.buildinfo", &(GElf_Shdr){}) != NULL) {
        return fail(search->error, "%s is a Go program, which would crash if a return were timed",
                    search->file->path);
    }
    if (returns_oddly(function->symbol)) {
        return fail(search->error,
                    "%s does not return in the usual way, so timing it would crash its callers",
                    name);
    }
    if (function->is_indirect) {
        return fail(search->error,
                    "%s only picks one of several versions when the program starts; "
                    "name the version, as usetop profile shows it",
                    name);
    }
    return !is_mangled(function->symbol) || search->settings->allows_cxx ||
           fail(search->error,
                "an exception that leaves %s while it is timed would end the program; "
                "give --no-throw if none will",
                name);
}

// The stack pointer tells calls apart, however deep they recurse or far they jump.
static void add_entry_and_return(const FileSearch *file, uint64_t offset)
{
    const Convention *convention = conventions;
    while (convention->machine != EM_NONE && convention->machine != file->elf.header.e_machine) {
        convention++;
    }
    for (Edge edge = EDGE_START; edge < EDGE_COUNT; edge++) {
        Place place = {edge, .offset = offset};
        Operand *frame = &place.operands.matched[0];
        if (convention->stack_pointer != NULL) {
            argument_locate(span_of(convention->stack_pointer), frame);
            frame->constant = edge == EDGE_START ? convention->return_address_bytes : 0;
        }
        search_add_place(file->search, place, convention->arguments);
    }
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
    if (!is_named(function->symbol, name) && !is_named(readable, name)) {
        search_offer_name(search, EDGE_START, span_of(name), readable);
        return;
    }
    const uint64_t offset = elf_file_offset_of(&file->elf, function->address, PF_X);
    if (offset == 0 || search->has_failed || key_map_get(&file->offsets, (Key){offset}) != NULL) {
        return;
    }
    key_map_put(&file->offsets, (Key){offset}, file);
    search->has_failed = !check_safety(file, function);
    search->is_in_program = search->is_in_program || !search->file->is_library;
    add_entry_and_return(file, offset);
}

void search_function(PlaceSearch *search)
{
    const ProgramFile *program = search->file;
    FileSearch file = {search};
    if ((search->is_in_program && program->is_library) ||
        !elf_file_open(&file.elf, program->descriptor, program->path, &(Error){})) {
        return;
    }
    char root[32] = "";
    if (program->pid != 0) {
        snprintf(root, sizeof root, "/proc/%d/root", program->pid);
    }
    image_functions_visit(program->descriptor, &(ImagePlace){root, program->path},
                          consider_function, &file);
    key_map_free(&file.offsets, NULL);
    function_set_free(&file.readable_names);
    elf_file_close(&file.elf);
}
