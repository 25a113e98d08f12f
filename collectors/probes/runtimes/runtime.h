// A language's runtime, which knows frames that no ELF file describes. It only reads the process,
// never stops it, and gives no name rather than a wrong one.
#pragma once

#include "collectors/probes/symbols/symbolizer.h"

// A process in which a runtime was recognised. It outlives the runtime's state.
typedef struct RuntimeHost {
    pid_t pid;
    Symbolizer *symbolizer;
    FunctionSet *functions;
    const Object *object; // the program or library that holds the runtime
    uint64_t bias;        // how far that lies from the addresses in its file
    uint64_t data_start;  // its variables, in the process
    uint64_t data_end;
    OutsideFile memory;
} RuntimeHost;

// What unwinding has put on a stack.
typedef struct NativeFrames {
    const Unwinding *thread;
    size_t first; // the frames before it are the kernel's
    bool is_whole;
    uint64_t stack_pointers[MAX_STACK_FRAMES]; // of each frame, at its index in the stack
} NativeFrames;

struct InterpreterView;

typedef struct Runtime {
    const char *name;
    // Files whose names begin in one of these ways are read at once, and others when a stack
    // passes through them. The one that defines the variable holds the runtime.
    const char *file_prefixes[2];
    const char *telltale_variable;

    // Returns its state for the process, or NULL after a runtime_explain(). It is called once, and
    // maybe before the runtime has set itself up.
    void *(*attach)(RuntimeHost *host);
    void (*detach)(void *state);

    // For generated code, and optional. It is offered every frame before native unwinding is. If
    // the pc is in its code, it adds that frame's functions, innermost first, and makes the
    // registers the caller's. To name a lone address, it is given a pc and an empty stack.
    UnwindStep (*step)(void *state, Unwinding *unwinding, Stack *stack);
    // For an interpreter, and optional. It replaces the interpreter's native frames with its own.
    void (*weave)(void *state, NativeFrames *native, Stack *stack);
    // With weave: what a BPF program needs to find those frames. NULL as long as that is unknown.
    const struct InterpreterView *(*view)(void *state);
} Runtime;

// Ends in NULL.
extern const Runtime *const runtimes[];

// By the file's name alone.
bool runtime_is_likely_in(const Runtime *runtime, const char *file);

// Where a symbol of the runtime's file lies in the process, or 0. These are slow.
uint64_t runtime_variable(const RuntimeHost *host, const char *name);
uint64_t runtime_function(const RuntimeHost *host, const char *name);

// False unless all were there. A read can hang, so the helper of outside.h does it, which takes
// some 20 µs: keep what was read, or give outside_file_work() the host's memory.
bool runtime_read(const RuntimeHost *host, uint64_t address, void *out, size_t bytes);

// Adds a note on why names are missing, and what would give them. Equal notes are shown once.
void runtime_explain(const RuntimeHost *host, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
