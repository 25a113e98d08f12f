// The qualified names of methods before Python 3.11, whose code does not hold them.
#pragma once

#include "collectors/probes/runtimes/interpreters/interpreter.h"

typedef struct MethodSearch {
    InterpreterView view;
    CapturedCode code;
    char name[MOST_CAPTURED_TEXT_BYTES]; // left empty unless the method is found
} MethodSearch;

// An OutsideWork on a MethodSearch. It looks through the classes of the code's module.
void python_find_method(int memory, void *message);
