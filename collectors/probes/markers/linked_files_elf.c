// Finds a file's libraries where the dynamic linker would. ldd is no help: it may run the file.
#include "collectors/probes/markers/files.h"

#include "base/key_map.h"
#include "collectors/probes/files/elf_file.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LIBRARIES = 4096 };

typedef struct LibrarySearch {
    FileVisitor *visitor;
    ARRAY_OF(char *) paths; // of all files found, in the order of their visits
    KeyMap names;           // the libraries that were asked for, by their hash
    Buffer system_folders;  // each list of folders ends every one with a colon
    Buffer own_folders;
    Span origin; // the folder of the file whose libraries are being found
    GElf_Half machine;
} LibrarySearch;

// Folders hold libraries of the same name for other machines.
static bool is_for_machine(const char *path, GElf_Half machine)
{
    const int descriptor = outside_path_open((OutsidePath){path});
    if (descriptor < 0) {
        return false;
    }
    ElfFile file;
    const bool is_elf = elf_file_open(&file, descriptor, path, &(Error){});
    if (is_elf) {
        elf_file_close(&file);
    }
    close(descriptor);
    return is_elf && file.header.e_machine == machine;
}

static bool can_be_run(const char *path)
{
    OutsideFile file;
    if (!outside_file_find((OutsidePath){path}, &file)) {
        return false;
    }
    close(file.handle);
    return (file.status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

// With EM_NONE, any file that can be run will do.
static char *find_in(Span folders, const char *name, GElf_Half machine)
{
    for (Span folder; span_take_until(&folders, ':', &folder);) {
        char *path = format_string("%.*s/%s", (int)folder.length, folder.bytes, name);
        if (machine == EM_NONE ? can_be_run(path) : is_for_machine(path, machine)) {
            return path;
        }
        free(path);
    }
    return NULL;
}

static Span folders_of_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return span_of(value != NULL ? value : "");
}

static void list_configured_folders(Buffer *folders)
{
    glob_t files = {};
    glob("/etc/ld.so.conf", 0, NULL, &files);
    glob("/etc/ld.so.conf.d/*.conf", GLOB_APPEND, NULL, &files);
    Buffer text = {};
    for (size_t index = 0; index < files.gl_pathc; index++) {
        small_file_read(files.gl_pathv[index], &text);
        Span rest = buffer_span(&text);
        for (Span line, word; span_take_line(&rest, &line);) {
            if (span_take_word(&line, &word) && span_starts_with(word, "/")) {
                buffer_printf(folders, "%.*s:", (int)word.length, word.bytes);
            }
        }
    }
    buffer_free(&text);
    globfree(&files);
    buffer_append_string(folders, "/lib64:/usr/lib64:/lib:/usr/lib:");
}

static void add_own_folders(const char *list, void *context)
{
    LibrarySearch *search = context;
    Span rest = span_of(list);
    for (Span folder; span_take_until(&rest, ':', &folder);) {
        if (span_take_prefix(&folder, "$ORIGIN") || span_take_prefix(&folder, "${ORIGIN}")) {
            buffer_append(&search->own_folders, search->origin.bytes, search->origin.length);
        }
        buffer_printf(&search->own_folders, "%.*s:", (int)folder.length, folder.bytes);
    }
}

static void find_library(const char *name, void *context)
{
    LibrarySearch *search = context;
    const Key key = {span_hash(span_of(name))};
    if (key_map_get(&search->names, key) != NULL || search->names.count >= MOST_LIBRARIES) {
        return;
    }
    key_map_put(&search->names, key, search);
    const Span lists[] = {folders_of_variable("LD_LIBRARY_PATH"), buffer_span(&search->own_folders),
                          buffer_span(&search->system_folders)};
    char *path = strchr(name, '/') != NULL ? copy_string(name) : NULL;
    for (size_t index = 0; path == NULL && index < LENGTH_OF(lists); index++) {
        path = find_in(lists[index], name, search->machine);
    }
    if (path != NULL) {
        ARRAY_PUSH(&search->paths, path);
    } else if (search->visitor->missed.length == 0) {
        buffer_append_string(&search->visitor->missed, name);
    }
}

static bool visit_elf(LibrarySearch *search, ProgramFile program, Error *error)
{
    ElfFile file;
    if (!elf_file_open(&file, program.descriptor, program.path, error)) {
        return false;
    }
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", program.handle);
    char *real = link_read(link);
    const char *slash = strrchr(real, '/');
    program.path = slash != NULL ? real : program.path;
    search->visitor->visit(&program, search->visitor->context);
    search->origin = slash != NULL ? (Span){real, (size_t)(slash - real)} : span_of(".");
    search->machine = file.header.e_machine;
    elf_file_dynamic_strings(&file, DT_RPATH, add_own_folders, search);
    elf_file_dynamic_strings(&file, DT_RUNPATH, add_own_folders, search);
    elf_file_dynamic_strings(&file, DT_NEEDED, find_library, search);
    free(real);
    elf_file_close(&file);
    return true;
}

static bool fail_to_open(const char *path, Error *error)
{
    switch (errno) {
    case ENOEXEC:
        return fail(error, "%s is not a regular file", path);
    case ETIMEDOUT:
        return fail(error, "cannot open %s: its filesystem does not answer", path);
    default:
        return fail(error, "cannot open %s: %m", path);
    }
}

static bool visit_file(LibrarySearch *search, const char *path, bool is_library, Error *error)
{
    OutsideFile found;
    if (!outside_file_find((OutsidePath){path}, &found)) {
        return fail_to_open(path, error);
    }
    const ProgramFile file = {outside_file_open(&found, search->visitor->parts), path,
                              .is_library = is_library, .handle = found.handle};
    const bool is_elf =
        file.descriptor >= 0 ? visit_elf(search, file, error) : fail_to_open(path, error);
    if (file.descriptor >= 0) {
        close(file.descriptor);
    }
    close(file.handle);
    return is_elf;
}

static char *find_command(const char *name)
{
    char *found =
        strchr(name, '/') == NULL ? find_in(folders_of_variable("PATH"), name, EM_NONE) : NULL;
    return found != NULL ? found : copy_string(name);
}

// NULL unless the file begins with "#!PATH" or "#!/usr/bin/env NAME".
static char *interpreter_of(const char *path)
{
    enum { LINE_BYTES = 256 };
    char start[LINE_BYTES];
    Buffer content = {};
    outside_path_read((OutsidePath){path}, 0, sizeof start, &content);
    Span rest = {memcpy(start, buffer_string(&content), content.length), content.length};
    buffer_free(&content);
    Span line;
    Span word;
    if (!span_take_prefix(&rest, "#!") || !span_take_line(&rest, &line) ||
        !span_take_word(&line, &word)) {
        return NULL;
    }
    while ((span_ends_with(word, "/env") || span_starts_with(word, "-")) &&
           span_take_word(&line, &word)) {
    }
    char *name = format_string("%.*s", (int)word.length, word.bytes);
    char *interpreter = find_command(name);
    free(name);
    return interpreter;
}

bool program_files_of_path(const char *program, FileVisitor *visitor, Error *error)
{
    LibrarySearch search = {visitor};
    list_configured_folders(&search.system_folders);
    char *interpreter = interpreter_of(program);
    const bool is_read =
        visit_file(&search, interpreter != NULL ? interpreter : program, false, error);
    free(interpreter);
    for (size_t index = 0; index < search.paths.count; index++) {
        char *path = search.paths.items[index];
        if (!visit_file(&search, path, true, &(Error){}) && visitor->missed.length == 0) {
            buffer_append_string(&visitor->missed, path);
        }
        free(path);
    }
    free(search.paths.items);
    key_map_free(&search.names, NULL);
    buffer_free(&search.system_folders);
    buffer_free(&search.own_folders);
    return is_read;
}

bool program_files_of_command(const char *name, FileVisitor *visitor, Error *error)
{
    char *path = find_command(name);
    const bool is_read = program_files_of_path(path, visitor, error);
    free(path);
    return is_read;
}
