// The names that stand in stacks. Each is stored once, so two are equal if their pointers are.
#pragma once

#include "base/key_map.h"
#include "base/span.h"
#include "tables/probes/stacks.h"

typedef struct Function Function;

struct Function {
    FunctionKind kind;
    uint32_t line;         // 0 unless this stands for one line of `whole`
    const Function *whole; // itself, without a line
    const char *object;    // the file's name without its folder; NULL for a task or a label
    const char *source;    // the path of a runtime's source file; NULL for native code
    char symbol[];
};

// It starts zeroed.
typedef struct FunctionSet {
    KeyMap by_hash;
} FunctionSet;

void function_set_free(FunctionSet *set);

// The result lives as long as the set.
const Function *function_named(FunctionSet *set, FunctionKind kind, const char *object,
                               Span symbol);
// The same for a linker's symbol, which is demangled if it is C++ or Rust.
const Function *function_of_symbol(FunctionSet *set, const char *object, const char *symbol);
// A function of a runtime, whose object is its source file.
const Function *function_in_source(FunctionSet *set, const char *path, Span symbol);
// One line of it, or with 0 the function itself.
const Function *function_at_line(FunctionSet *set, const Function *function, uint32_t line);

// Whether a name fits one of some glob patterns, which are separated by spaces.
bool symbol_matches(const char *patterns, const char *symbol);
#define C_LIBRARY_FILES "libc.so* libc-* libpthread* ld-musl-*"
// False for the kernel's too, and for what is no code.
bool function_has_name(const Function *function);
// "app.py:42", or NULL for native code and for NULL. Release with free().
char *function_place(const Function *function);

enum { MAX_STACK_FRAMES = 512 };

// Built from the innermost frame outwards.
typedef struct Stack {
    const Function *frames[MAX_STACK_FRAMES];
    size_t count;
} Stack;

// Adds the next outer frame. The last should be the task's name (FRAME_OF_TASK).
void stack_add(Stack *stack, const Function *function);
// Whether another frame of code leaves room for the labels at the end.
bool stack_has_room(const Stack *stack);
