#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    READ_BYTES = 16 * 1024,
    // A sysctl allocates and clears as much as is asked for, and a byte more.
    PIECE_BYTES = 4095,
    // A file that is missing may come with a module, so it is tried again now and then.
    READS_BETWEEN_TRIES = 10,
};

typedef struct KeptFile {
    char *path;
    int descriptor; // -1 while it is not open
    unsigned reads_until_try;
} KeptFile;

typedef bool (*ReadFunction)(KernelFiles *files, int descriptor, Span *text);

struct KernelFiles {
    int root;
    Buffer text;
    ARRAY_OF(KeptFile) kept;
};

KernelFiles *kernel_files_open(const char *root)
{
    const int descriptor = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    KernelFiles *files = NEW(KernelFiles);
    files->root = descriptor;
    return files;
}

void kernel_files_close(KernelFiles *files)
{
    if (files == NULL) {
        return;
    }
    for (size_t index = 0; index < files->kept.count; index++) {
        if (files->kept.items[index].descriptor >= 0) {
            close(files->kept.items[index].descriptor);
        }
        free(files->kept.items[index].path);
    }
    close(files->root);
    free(files->kept.items);
    buffer_free(&files->text);
    free(files);
}

int kernel_root(const KernelFiles *files)
{
    return files->root;
}

static thread_local bool has_own_mounts;

void kernel_note_own_mounts(void)
{
    has_own_mounts = true;
}

bool kernel_thread_has_own_mounts(void)
{
    return has_own_mounts;
}

const char *kernel_mounts_folder(void)
{
    return has_own_mounts ? "thread-self" : "self";
}

// One that is too long becomes empty, which no call finds.
#define FORMAT_PATH(path, format)         \
    char path[PATH_MAX];                  \
    va_list arguments;                    \
    va_start(arguments, format);          \
    format_path(path, format, arguments); \
    va_end(arguments)

__attribute__((format(printf, 2, 0))) static void format_path(char path[PATH_MAX],
                                                              const char *format, va_list arguments)
{
    if (vsnprintf(path, PATH_MAX, format, arguments) >= PATH_MAX) {
        path[0] = '\0';
    }
}

// Non-blocking, so that a pipe in a sysroot cannot hang the sampler.
static int open_path(const KernelFiles *files, const char *path, int flags)
{
    return openat(files->root, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int kernel_open(KernelFiles *files, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    return open_path(files, path, O_RDONLY);
}

// Appends the file from where the buffer's text ends.
static bool read_rest(Buffer *buffer, int descriptor, Span *text)
{
    while (buffer->length <= MAX_KERNEL_FILE_BYTES) {
        char *end = buffer_reserve(buffer, READ_BYTES);
        const size_t room = buffer->capacity - buffer->length - 1;
        const ssize_t count = pread(descriptor, end, room, (off_t)buffer->length);
        if (count <= 0) {
            *text = buffer_span(buffer);
            return count == 0;
        }
        buffer->length += (size_t)count;
    }
    errno = EFBIG;
    return false;
}

bool kernel_read_descriptor(KernelFiles *files, int descriptor, Span *text)
{
    files->text.length = 0;
    return read_rest(&files->text, descriptor, text);
}

bool kernel_read_piece(KernelFiles *files, int descriptor, Span *text)
{
    Buffer *buffer = &files->text;
    buffer->length = 0;
    const ssize_t count = pread(descriptor, buffer_reserve(buffer, PIECE_BYTES), PIECE_BYTES, 0);
    buffer->length = (size_t)MAX(count, 0);
    *text = buffer_span(buffer);
    return count == PIECE_BYTES ? read_rest(buffer, descriptor, text) : count >= 0;
}

static bool read_and_close(KernelFiles *files, int descriptor, ReadFunction reader, Span *text)
{
    if (descriptor < 0) {
        return false;
    }
    const bool was_read = reader(files, descriptor, text);
    const int error_number = errno;
    close(descriptor);
    errno = error_number;
    return was_read;
}

static KeptFile *kept_file(KernelFiles *files, const char *path)
{
    for (size_t index = 0; index < files->kept.count; index++) {
        if (strcmp(files->kept.items[index].path, path) == 0) {
            return &files->kept.items[index];
        }
    }
    ARRAY_PUSH(&files->kept, (KeptFile){copy_string(path), .descriptor = -1});
    return &files->kept.items[files->kept.count - 1];
}

static int open_unless_missing(KernelFiles *files, KeptFile *file)
{
    if (file->reads_until_try > 0) {
        file->reads_until_try--;
        errno = ENOENT;
        return -1;
    }
    const int descriptor = open_path(files, file->path, O_RDONLY);
    file->reads_until_try = descriptor < 0 && errno == ENOENT ? READS_BETWEEN_TRIES : 0;
    return descriptor;
}

static bool read_kept(KernelFiles *files, const char *path, ReadFunction reader, Span *text)
{
    KeptFile *file = kept_file(files, path);
    if (file->descriptor < 0) {
        const int descriptor = open_unless_missing(files, file);
        if (descriptor < 0 || descriptor >= kernel_descriptor_limit()) {
            return read_and_close(files, descriptor, reader, text);
        }
        file->descriptor = descriptor;
    }
    return reader(files, file->descriptor, text);
}

bool kernel_read_kept_piece(KernelFiles *files, const char *path, Span *text)
{
    return read_kept(files, path, kernel_read_piece, text);
}

bool kernel_read_of_module(KernelFiles *files, const char *path, Span *text)
{
    const int descriptor = open_unless_missing(files, kept_file(files, path));
    return read_and_close(files, descriptor, kernel_read_descriptor, text);
}

static bool read_or_fail(Collection *collection, const char *path, ReadFunction reader, Span *text)
{
    if (read_kept(collection->files, path, reader, text)) {
        return true;
    }
    const int error_number = errno;
    char *absolute = format_string("/%s", path);
    collection_fail(collection, error_number, absolute);
    free(absolute);
    return false;
}

bool collection_read(Collection *collection, const char *path, Span *text)
{
    return read_or_fail(collection, path, kernel_read_descriptor, text);
}

bool collection_read_piece(Collection *collection, const char *path, Span *text)
{
    return read_or_fail(collection, path, kernel_read_piece, text);
}

bool kernel_read(KernelFiles *files, Span *text, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    const int descriptor = open_path(files, path, O_RDONLY);
    return read_and_close(files, descriptor, kernel_read_descriptor, text);
}

static bool read_short(KernelFiles *files, const char *path, Span *text)
{
    return read_and_close(files, open_path(files, path, O_RDONLY), kernel_read_piece, text);
}

bool kernel_read_short(KernelFiles *files, Span *text, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    return read_short(files, path, text);
}

bool kernel_read_number(KernelFiles *files, uint64_t *number, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    Span text;
    return read_short(files, path, &text) && span_take_unsigned(&text, number);
}

void kernel_read_cell(KernelFiles *files, Row *row, ColumnId column, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    row_forget(row, column);
    Span text;
    Span line;
    if (!read_short(files, path, &text) || !span_take_line(&text, &line)) {
        return;
    }
    uint64_t number = 0;
    if (row->type->columns[column].kind == TEXT) {
        row_set_text(row, column, line);
    } else if (span_take_unsigned(&line, &number)) {
        row_set(row, column, number);
    }
}

bool kernel_read_link(KernelFiles *files, Span *target, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    Buffer *buffer = &files->text;
    buffer->length = 0;
    const ssize_t length =
        readlinkat(files->root, path, buffer_reserve(buffer, PATH_MAX), PATH_MAX);
    buffer->length = (size_t)MAX(length, 0);
    *target = buffer_span(buffer);
    return length > 0;
}

bool kernel_stat(KernelFiles *files, struct stat *status, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    return fstatat(files->root, path, status, 0) == 0;
}

bool kernel_path_exists(KernelFiles *files, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    struct stat status;
    return fstatat(files->root, path, &status, 0) == 0;
}

DIR *kernel_open_directory(KernelFiles *files, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    const int descriptor = open_path(files, path, O_RDONLY | O_DIRECTORY);
    DIR *directory = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (descriptor >= 0 && directory == NULL) {
        close(descriptor);
    }
    return directory;
}

void kernel_allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void kernel_reserve_descriptors(void)
{
    enum { RESERVED = 8192 };
    close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)MIN(RESERVED, sysconf(_SC_OPEN_MAX)) - 1));
}

int kernel_descriptor_limit(void)
{
    enum { MOST_KEPT = 2000, FEWEST_SPARE = 24, SPARE_DIVISOR = 5 };
    static atomic_int limit = -1;
    if (limit < 0) {
        // Any closer to its limit, it would look like a leak to another monitor.
        const long most = sysconf(_SC_OPEN_MAX);
        const long allowed = most - MAX(most / SPARE_DIVISOR, FEWEST_SPARE);
        limit = allowed > MOST_KEPT ? MOST_KEPT : (int)MAX(allowed, 0);
    }
    return limit;
}
