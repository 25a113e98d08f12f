// The names of Ruby's methods and classes, and where the interpreter's own state is. All of it is
// OutsideWork, on the struct that stands before it.
#pragma once

#include "collectors/probes/runtimes/interpreters/interpreter.h"

typedef struct AddressRange {
    uint64_t start;
    uint64_t end;
} AddressRange;

typedef struct StateSearch {
    InterpreterView view; // whose facts get what is found
    AddressRange vm_variable;
    AddressRange names_variable;
} StateSearch;

void ruby_find_state(int memory, void *message);

// What cannot be read stays empty.
typedef struct MethodNames {
    InterpreterView view;
    CapturedCode code;
    bool is_singleton;
    char owner[MOST_CAPTURED_TEXT_BYTES];
    char method[MOST_CAPTURED_TEXT_BYTES];
} MethodNames;

void ruby_name_method(int memory, void *message);
