// The ELF files of a program: those that processes map, or a file and the libraries that it needs.
#pragma once

#include "collectors/probes/files/outside.h"
#include "collectors/probes/proc.h"

typedef struct ProgramFile {
    int descriptor;   // for reading; like the handle, it is open during the visit
    const char *path; // in the mount namespace of the process
    pid_t pid;        // a living thread that maps it; 0 for a file that was named
    bool is_library;
    int handle; // of the file itself, of which the descriptor may be a copy
} ProgramFile;

typedef struct FileVisitor {
    // Once for each file. A program comes before its libraries.
    void (*visit)(const ProgramFile *file, void *context);
    void *context;
    ElfParts parts;
    Buffer missed; // the first file that could not be found or opened
} FileVisitor;

// The files of the target's process and its descendants.
bool program_files_of_target(const ProbeTarget *target, FileVisitor *visitor, Error *error);
// The files of those of these processes that can be read.
void program_files_of_processes(const PidList *pids, FileVisitor *visitor);
// A file with its libraries. For a script, that is its interpreter. Nothing is run.
bool program_files_of_path(const char *program, FileVisitor *visitor, Error *error);
// The same for a command, which is looked for on the PATH unless it has a slash.
bool program_files_of_command(const char *name, FileVisitor *visitor, Error *error);
