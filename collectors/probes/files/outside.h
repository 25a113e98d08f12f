// Files that another process or the user chose. They may be anything, on a mount that never
// answers, so only a helper process touches them, and no call here waits for it without end.
//
// Each thread has a helper of its own, from its first call until outside_files_end().
#pragma once

#include "base/buffer.h"
#include "collectors/probes/probe.h"

#include <sys/stat.h>

typedef struct OutsidePath {
    const char *path;
    const char *name;  // what the user knows it by, if not by `path`
    uint64_t device;   // that it is on; 0 for unknown
    bool refuses_link; // as its last part
} OutsidePath;

typedef struct OutsideFile {
    int handle; // O_PATH: to hold it, pass it on and close it never asks the filesystem
    struct stat status;
    char name[256];
} OutsideFile;

typedef enum ElfParts { ELF_TABLES, ELF_TABLES_AND_CODE } ElfParts;

// After a failure of any of these errno says why: ETIMEDOUT for a mount that does not answer.

// Only a regular file is found; a FIFO or a device gives ENOEXEC. The caller closes the handle.
bool outside_file_find(OutsidePath path, OutsideFile *file);
// A descriptor that is safe to read and to map, or -1. Unless the file is on a local disk, it is a
// copy in memory of those parts, at their offsets.
int outside_file_open(const OutsideFile *file, ElfParts parts);
// Appends at most so many bytes.
bool outside_file_read(const OutsideFile *file, uint64_t offset, size_t bytes, Buffer *content);

// Runs in the helper, which shares usetop's code and constants, but nothing else than the message.
typedef void (*OutsideWork)(int descriptor, void *message);
enum { MOST_OUTSIDE_MESSAGE_BYTES = 256 << 10 };
// For many small reads that may hang. The handle is an open descriptor, and the work may change
// the message.
bool outside_file_work(const OutsideFile *file, OutsideWork work, void *message, size_t bytes);

// Find and open, or find and read, in one.
int outside_path_open(OutsidePath path);
bool outside_path_read(OutsidePath path, uint64_t offset, size_t bytes, Buffer *content);

// The memory of the program that a process runs now, for outside_file_work(). It is opened here
// and not in the helper, because Yama lets only an ancestor open it. The caller closes the handle.
bool outside_memory_open(OutsideFile *memory, pid_t pid);
// Copies at most `count` bytes of a living thread's memory, and returns how many there were.
size_t outside_memory_read(pid_t tid, uint64_t address, void *bytes, size_t count);

// The first file that did not answer, or NULL.
const char *outside_files_unanswered(void);
// Tells the reader of those files.
void outside_files_note(ProbeResults *results);

// Once this descriptor is readable, somebody is waiting for the end, and slow files are given up.
void outside_files_heed(int interrupt);
void outside_files_end(void);
