// Where each version of CPython keeps what a walk reads, on 64-bit machines.
#pragma once

#include "collectors/probes/runtimes/python/walk.h"

#include <stddef.h>

enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 14 };

// Before 3.11, a function's qualified name is only in the function, and not in its code.
typedef struct FunctionOffsets {
    __u8 code;
    __u8 qualified_name;
} FunctionOffsets;

// From 3.13 the runtime begins with a table of offsets. These are places in that table.
enum {
    PYTHON_TABLE_IS_FREE_THREADED = 16,
    PYTHON_TABLE_INTERPRETERS = 40,
    PYTHON_TABLE_INTERPRETER_NEXT = 64,
    PYTHON_TABLE_INTERPRETER_THREADS = 72,
    PYTHON_TABLE_BYTES = 80,
    PYTHON_INTERPRETERS_TO_MAIN_THREAD = 24,
};

// By the minor version.
static const PythonOffsets python_offsets[] = {
    // clang-format off
    [9] = {
        .runtime_interpreters = 32, .runtime_main_thread = 72, .interpreter_threads = 8,
        .thread_id = 176, .thread_frame = 24,
        .frame_previous = 24, .frame_code = 32, .frame_globals = 48, .frame_instruction = 104, .frame_bytes = 112,
        .code_path = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,
        .ascii_data = 48, .compact_data = 72,
    },
    [10] = {
        .runtime_interpreters = 32, .runtime_main_thread = 72, .interpreter_threads = 8,
        .thread_id = 176, .thread_frame = 24, .thread_cframe = 48, .cframe_previous = 8,
        .frame_previous = 24, .frame_code = 32, .frame_globals = 48, .frame_instruction = 96, .frame_bytes = 104,
        .code_path = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,
        .ascii_data = 48, .compact_data = 72,
    },
    [11] = {
        .runtime_interpreters = 40, .runtime_main_thread = 80, .interpreter_threads = 16,
        .thread_id = 152, .thread_cframe = 56, .cframe_frame = 8, .cframe_previous = 16,
        .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_origin = 68, .frame_bytes = 72,
        .code_path = 112, .code_name = 128, .code_first_line = 72, .code_lines = 136, .code_instructions = 184,
        .ascii_data = 48, .compact_data = 72,
    },
    [12] = {
        .runtime_interpreters = 40, .runtime_main_thread = 64, .interpreter_threads = 72,
        .thread_id = 136, .thread_cframe = 56,
        .frame_previous = 8, .frame_instruction = 56, .frame_origin = 70, .frame_bytes = 72,
        .code_path = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136, .code_instructions = 192,
        .ascii_data = 40, .compact_data = 56,
    },
    [13] = {
        .thread_id = 152, .thread_frame = 72,
        .frame_previous = 8, .frame_instruction = 56, .frame_origin = 70, .frame_bytes = 72,
        .code_path = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136, .code_instructions = 200,
        .ascii_data = 40, .compact_data = 56,
    },
    [14] = {
        .thread_id = 152, .thread_frame = 72,
        .frame_previous = 8, .frame_instruction = 56, .frame_origin = 74, .frame_bytes = 80,
        .code_path = 112, .code_name = 128, .code_first_line = 68, .code_lines = 136, .code_instructions = 208,
        .ascii_data = 40, .compact_data = 56,
    },
    // clang-format on
};

static const FunctionOffsets python_function_offsets[] = {[9] = {16, 104}, [10] = {48, 40}};

enum {
    PYTHON_TYPE_FLAGS = 168,
    PYTHON_TYPE_DICTIONARY = 264,
    PYTHON_DICTIONARY_KEYS = 32,
};
