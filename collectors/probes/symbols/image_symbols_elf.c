// libdwfl picks the fullest table: .symtab, a debug file's, .gnu_debugdata, or .dynsym. Its own
// search for debug files knows no mount namespaces and may ask a debuginfod server, so it is
// replaced.
#include "collectors/probes/symbols/image_symbols.h"

#include "collectors/probes/files/outside.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_build_id(int descriptor, Span wanted)
{
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    const void *id = NULL;
    const bool matches = elf != NULL &&
                         dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)wanted.length &&
                         (wanted.length == 0 || memcmp(id, wanted.bytes, wanted.length) == 0);
    elf_end(elf);
    return matches;
}

// Frees the name. A debug file of another build would give wrong names.
static int open_debug_file(const char *root, char *name, Span build_id)
{
    char *path = format_string("%s%s", root, name);
    const int descriptor = outside_path_open((OutsidePath){path, name});
    free(path);
    free(name);
    if (descriptor >= 0 && !has_build_id(descriptor, build_id)) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static int open_by_build_id(const char *root, Span build_id)
{
    Buffer path = {};
    buffer_printf(&path, "/usr/lib/debug/.build-id/");
    for (size_t index = 0; index < build_id.length; index++) {
        buffer_printf(&path, "%s%02x", index == 1 ? "/" : "", (unsigned char)build_id.bytes[index]);
    }
    buffer_printf(&path, ".debug");
    return open_debug_file(root, path.bytes, build_id);
}

static int open_by_link(const char *root, const char *path, const char *link, Span build_id)
{
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {"/usr/lib/debug", ""}};
    const char *slash = strrchr(path, '/');
    int descriptor = -1;
    for (size_t index = 0; slash != NULL && descriptor < 0 && index < LENGTH_OF(places); index++) {
        char *candidate = format_string("%s%.*s%s/%s", places[index][0], (int)(slash - path), path,
                                        places[index][1], link);
        descriptor = open_debug_file(root, candidate, build_id);
    }
    return descriptor;
}

// NOLINTNEXTLINE(readability-function-size): libdwfl chooses the parameters.
static int find_debug_file(Dwfl_Module *module, void **place_pointer, const char *, Dwarf_Addr,
                           const char *, const char *link, GElf_Word, char **)
{
    const ImagePlace *place = *place_pointer;
    const unsigned char *id = NULL;
    GElf_Addr id_address = 0;
    const int id_bytes = dwfl_module_build_id(module, &id, &id_address);
    const Span build_id = {(const char *)id, id_bytes > 0 ? (size_t)id_bytes : 0};

    char root[32];
    snprintf(root, sizeof root, "/proc/%d/root", place->id);
    const char *roots[] = {root, ""};
    int descriptor = -1;
    for (size_t index = place->id == 0; descriptor < 0 && index < LENGTH_OF(roots); index++) {
        descriptor = open_by_build_id(roots[index], build_id);
        if (descriptor < 0 && link != NULL) {
            descriptor = open_by_link(roots[index], place->path, link, build_id);
        }
    }
    return descriptor;
}

typedef struct SymbolVisitor {
    VisitFunction function;
    VisitFunction variable; // may be NULL
    void *context;
} SymbolVisitor;

static void visit_module(Dwfl_Module *module, const SymbolVisitor *visitor)
{
    Dwarf_Addr bias = 0;
    dwfl_module_getelf(module, &bias);
    const int count = dwfl_module_getsymtab(module);
    for (int index = 0; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(module, index, &symbol, &address, NULL, NULL, NULL);
        if (name == NULL || symbol.st_shndx == SHN_UNDEF) {
            continue;
        }
        const int type = GELF_ST_TYPE(symbol.st_info);
        const ImageFunction found = {name, address - bias, symbol.st_size, type == STT_GNU_IFUNC};
        if (type == STT_FUNC || type == STT_GNU_IFUNC) {
            visitor->function(&found, visitor->context);
        } else if (type == STT_OBJECT && visitor->variable != NULL) {
            visitor->variable(&found, visitor->context);
        }
    }
}

static void visit_symbols(int descriptor, const ImagePlace *place, const SymbolVisitor *visitor)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    Dwfl *session = dwfl_begin(&callbacks);
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    Dwfl_Module *module =
        session != NULL && copy >= 0 ? dwfl_report_elf(session, "", "", copy, 0, true) : NULL;
    if (module != NULL) {
        void **place_pointer = NULL;
        dwfl_module_info(module, &place_pointer, NULL, NULL, NULL, NULL, NULL, NULL);
        *place_pointer = (void *)place;
        visit_module(module, visitor);
    } else if (copy >= 0) {
        close(copy);
    }
    dwfl_end(session);
}

void image_functions_visit(int descriptor, const ImagePlace *place, VisitFunction visit,
                           void *context)
{
    visit_symbols(descriptor, place, &(SymbolVisitor){.function = visit, .context = context});
}

static void add_named_function(const ImageFunction *function, void *context)
{
    ImageSymbols *symbols = context;
    symbol_table_add(&symbols->functions, function->address, function->bytes,
                     span_of(function->symbol));
}

static void add_variable(const ImageFunction *variable, void *context)
{
    ImageSymbols *symbols = context;
    const Span name = {variable->symbol, strcspn(variable->symbol, "@")};
    ARRAY_PUSH(&symbols->variables, (ImageVariable){span_hash(name), variable->address});
}

static void add_linkage_stubs(SymbolTable *table, Elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.got", ".plt.sec"};
    for (size_t index = 0; index < LENGTH_OF(sections); index++) {
        GElf_Shdr header;
        if (elf_section_named(elf, sections[index], &header) != NULL) {
            symbol_table_add(table, header.sh_addr, header.sh_size, span_of(LINKAGE_STUBS_NAME));
        }
    }
}

// The index of the unwinding tables says where every function starts. With it, the samples of a
// stripped function count together, and never for the named function before it.
static void add_nameless_functions(SymbolTable *table, Elf *elf)
{
    static const unsigned char usual_encodings[] = {
        1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { HEADER_BYTES = 12, ENTRY_BYTES = 8 };
    GElf_Shdr header = {};
    const Elf_Data *data = elf_rawdata(elf_section_named(elf, ".eh_frame_hdr", &header), NULL);
    if (data == NULL || data->d_buf == NULL || data->d_size < HEADER_BYTES ||
        memcmp(data->d_buf, usual_encodings, sizeof usual_encodings) != 0) {
        return;
    }
    for (size_t at = HEADER_BYTES; at + ENTRY_BYTES <= data->d_size; at += ENTRY_BYTES) {
        int32_t distance = 0;
        memcpy(&distance, (const char *)data->d_buf + at, sizeof distance);
        symbol_table_add(table, header.sh_addr + (uint64_t)(int64_t)distance, 0, span_of(""));
    }
}

void image_symbols_read(ImageSymbols *symbols, const ElfFile *file, const ImagePlace *place)
{
    visit_symbols(file->descriptor, place,
                  &(SymbolVisitor){add_named_function, add_variable, symbols});
    add_linkage_stubs(&symbols->functions, file->elf);
    add_nameless_functions(&symbols->functions, file->elf);
    symbol_table_sort(&symbols->functions);
}
