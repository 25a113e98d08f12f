// The three forms in which CPython has kept the lines of a code object.
#pragma once

#include "collectors/probes/runtimes/interpreters/interpreter.h"

// Any bytes are safe.
void python_lines_decode(unsigned minor_version, Span table, uint32_t first_line, CodeLines *lines);
