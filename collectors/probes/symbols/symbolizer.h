// Turns addresses into functions, for the kernel and for any process, from files on this machine
// alone. Everything is read when first needed and then kept. It belongs to one thread.
#pragma once

#include "collectors/probes/symbols/object.h"

typedef struct Symbolizer Symbolizer;

Symbolizer *symbolizer_new(void);
// Frees every Function that it gave out.
void symbolizer_free(Symbolizer *symbolizer);

// These always give a function, if only "[unknown]". Subtract 1 from a return address first: a
// call can be the last instruction of its function.
const Function *symbolizer_kernel(Symbolizer *symbolizer, uint64_t address);
const Function *symbolizer_user(Symbolizer *symbolizer, pid_t pid, uint64_t address);
// With the rule for unwinding. The function is NULL where nothing executable is mapped.
CodeSite symbolizer_site(Symbolizer *symbolizer, pid_t pid, uint64_t address);

// A frame that is no code: a task's name at the root of its stacks, or a label.
const Function *symbolizer_label(Symbolizer *symbolizer, FunctionKind kind, const char *text);

// Makes ready to name the kernel's addresses. That takes about 1 ms where BPF can ask for one name
// at a time, and otherwise some 50 ms. False when they are hidden.
bool symbolizer_prepare_kernel(Symbolizer *symbolizer);
// Reads a process's mappings now, so that its addresses can be named after it has exited.
// Otherwise they are read at its first address, and again when one lies outside them.
void symbolizer_read_process(Symbolizer *symbolizer, pid_t pid);

// Reads a file of the process from each filesystem now, before one that hangs can cost samples.
void symbolizer_read_files(Symbolizer *symbolizer, pid_t pid);

// For a probe that hears of these changes from the kernel.
void symbolizer_note_mapping(Symbolizer *symbolizer, pid_t pid, const Mapping *mapping);
void symbolizer_note_fork(Symbolizer *symbolizer, pid_t parent, pid_t child);
void symbolizer_note_exec(Symbolizer *symbolizer, pid_t pid);

// Keeps a sentence on why names are missing, once, for symbolizer_add_notes().
void symbolizer_explain(Symbolizer *symbolizer, const char *sentence);
void symbolizer_add_notes(const Symbolizer *symbolizer, ProbeResults *results);

// Whether it has met a runtime whose stacks are often deeper than the usual copy, as Java's are.
bool symbolizer_expects_deep_stacks(const Symbolizer *symbolizer);

// The rest is for the runtimes.

void symbolizer_expect_deep_stacks(Symbolizer *symbolizer);

// One program that a process runs: it ends at an exec.
typedef struct MappedProgram {
    pid_t pid;
    pid_t forked_from; // 0 if that was not seen
    Mappings mappings;
    bool has_new_files; // set when one is mapped or first read
    void *runtimes;
    void (*free_runtimes)(void *runtimes);
} MappedProgram;

// It lasts until the symbolizer is told or asked of another process.
MappedProgram *symbolizer_program(Symbolizer *symbolizer, pid_t pid);
// Reads the file if need be. NULL for memory that no file backs.
Object *symbolizer_object(Symbolizer *symbolizer, MappedProgram *program, Mapping *mapping);
FunctionSet *symbolizer_functions(Symbolizer *symbolizer);
