// Reading /proc and /sys, of this machine or under a sysroot.
//
// Paths are relative to the root: "proc/stat". A text that is read stays valid until the next
// read, and is followed by a NUL. On failure errno says why.
//
// The kernel hands out lists a page at a time, so only an empty read marks their end. Settings and
// the files of one task or cgroup are made in one piece, and the `piece` calls spare that read.
#pragma once

#include "collectors/collector.h"

#include <dirent.h>
#include <sys/stat.h>

// Larger files are refused; /proc/interrupts of 1,152 CPUs has 13 MB.
enum { MAX_KERNEL_FILE_BYTES = 256 << 20 };

// NULL when `root` is not a readable directory.
KernelFiles *kernel_files_open(const char *root);
void kernel_files_close(KernelFiles *files);

// For the fixed files that are read at every snapshot: the descriptor is kept open, and a file that
// is missing is looked for only now and then. Without the file, the collection fails.
bool collection_read(Collection *collection, const char *path, Span *text);
bool collection_read_piece(Collection *collection, const char *path, Span *text);
// The same for a file in one piece that the collector can do without.
bool kernel_read_kept_piece(KernelFiles *files, const char *path, Span *text);
// For one whose descriptor must not be kept, so that its module can still be unloaded.
bool kernel_read_of_module(KernelFiles *files, const char *path, Span *text);

// These open the file each time.
bool kernel_read(KernelFiles *files, Span *text, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
// For a file in one piece. A sysctl must be read so, since it clears as much as is asked for.
bool kernel_read_short(KernelFiles *files, Span *text, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
bool kernel_read_number(KernelFiles *files, uint64_t *number, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
// A file of one value, into a cell: its first line for a TEXT column, and otherwise its number.
// The cell becomes unknown if there is none.
void kernel_read_cell(KernelFiles *files, Row *row, ColumnId column, const char *path_format, ...)
    __attribute__((format(printf, 4, 5)));
// Where a link leads.
bool kernel_read_link(KernelFiles *files, Span *target, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
bool kernel_stat(KernelFiles *files, struct stat *status, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
bool kernel_path_exists(KernelFiles *files, const char *path_format, ...)
    __attribute__((format(printf, 2, 3)));
DIR *kernel_open_directory(KernelFiles *files, const char *path_format, ...)
    __attribute__((format(printf, 2, 3)));
// Returns a descriptor, or -1.
int kernel_open(KernelFiles *files, const char *path_format, ...)
    __attribute__((format(printf, 2, 3)));

// These read an open file from its start.
bool kernel_read_descriptor(KernelFiles *files, int descriptor, Span *text);
bool kernel_read_piece(KernelFiles *files, int descriptor, Span *text);

// A thread can have mounts other than its process's, which /proc/self does not show.
void kernel_note_own_mounts(void);
bool kernel_thread_has_own_mounts(void);
// The folder in /proc that shows this thread's: "self" or "thread-self".
const char *kernel_mounts_folder(void);

// The root's descriptor, for the *at() calls.
int kernel_root(const KernelFiles *files);

// Raises the soft RLIMIT_NOFILE, often 1,024, to the hard one. Later children inherit that.
void kernel_allow_many_descriptors(void);
// Grows the table of descriptors now. Once there are threads, each growth waits for every CPU.
void kernel_reserve_descriptors(void);

// Keep a descriptor open only if its number is below this. Each pins about 4 KiB of kernel
// memory, and under a low RLIMIT_NOFILE some must stay free for the files that are read once.
int kernel_descriptor_limit(void);
