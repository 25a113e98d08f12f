// All that there is to know about one address in the code that a JVM generated.
#pragma once

#include "collectors/probes/runtimes/hotspot/machine.h"
#include "collectors/probes/runtimes/hotspot/methods.h"
#include "collectors/probes/runtimes/hotspot/scopes.h"

typedef enum JavaCodeKind {
    JAVA_INTERPRETER,
    JAVA_COMPILED,  // a method, or the wrapper of a native one
    JAVA_ADAPTER,   // moves arguments between the interpreter and compiled code
    JAVA_CALL_STUB, // through which native code calls Java
    JAVA_STUB,
    JAVA_THAW, // brings more of a virtual thread's frames from the heap
} JavaCodeKind;

// What unwinding needs.
typedef struct JavaPlace {
    JavaCodeKind kind;
    JavaFrameState state;
    VmRange blob;
    uint32_t frame_bytes; // with the return address; 0 for unknown
    bool is_in_bare_loop;
    bool can_be_returned_to;
    uint64_t callee; // of the call that returns here; 0 for unknown
    // Its return address was replaced, and is kept so many bytes into the frame.
    bool is_deoptimized;
    uint32_t original_pc_offset;
} JavaPlace;

typedef struct JavaCodeQuery {
    VmDescription description;
    uint64_t pc;
    bool was_interrupted;

    bool is_found;
    uint64_t unloaded_classes;
    JavaPlace place;
    VmWitnesses witnesses; // of the blob
    char blob_name[64];
    size_t method_count; // 0 unless it is compiled
    uint32_t lines[MOST_JAVA_SCOPES];
    JavaName methods[MOST_JAVA_SCOPES]; // the outermost first
} JavaCodeQuery;

// An OutsideWork on a JavaCodeQuery.
void java_code_look_up(int memory, void *message);
