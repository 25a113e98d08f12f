// Which methods are inlined at an instruction of compiled code.
//
// Unless it runs with -XX:+DebugNonSafepoints, HotSpot records that only at calls and at the polls
// in loops. An instruction in between gets the scopes that the records around it have in common.
#pragma once

#include "collectors/probes/runtimes/hotspot/reader.h"

enum { MOST_JAVA_SCOPES = 48 };
constexpr uint32_t UNKNOWN_BYTECODE = UINT32_MAX;

typedef struct JavaScope {
    uint64_t method;
    uint32_t bytecode_index;
} JavaScope;

typedef struct JavaScopes {
    JavaScope items[MOST_JAVA_SCOPES]; // the outermost first
    size_t count;
    bool is_safepoint;
    bool is_in_bare_loop; // one without a record, which an inlined method may have brought
} JavaScopes;

// Leaves `scopes` empty where nothing is recorded. True if there is a record for this very pc.
bool java_scopes_at(VmReader *reader, uint64_t nmethod, uint64_t pc, JavaScopes *scopes);
