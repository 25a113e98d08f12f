// The names that stand in stacks. Each is stored once, so two are equal if their pointers are.
#pragma once

#include "base/key_map.h"
#include "base/span.h"
#include "tables/probes/stacks.h"

typedef struct Function {
    FunctionKind kind;
    const char *object; // the file's name without its folder; NULL for a task or a label
    char symbol[];
} Function;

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
