// The line of each instruction of a Ruby method.
#pragma once

#include "collectors/probes/runtimes/interpreters/interpreter.h"

void ruby_read_lines(Interpreter *interpreter, const CapturedCode *code, CodeLines *lines);
