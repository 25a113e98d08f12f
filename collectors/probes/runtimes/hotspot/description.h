// What HotSpot tells debuggers about itself: the tables gHotSpotVMStructs and gHotSpotVMTypes.
#pragma once

#include "collectors/probes/runtimes/hotspot/reader.h"

// The exported variables that lead to those tables, and say how their entries are laid out.
typedef enum VmExport {
    EXPORT_FIELDS,
    EXPORT_FIELD_STRIDE,
    EXPORT_FIELD_OWNER,
    EXPORT_FIELD_NAME,
    EXPORT_FIELD_TYPE,
    EXPORT_FIELD_IS_STATIC,
    EXPORT_FIELD_OFFSET,
    EXPORT_FIELD_ADDRESS,
    EXPORT_TYPES,
    EXPORT_TYPE_STRIDE,
    EXPORT_TYPE_NAME,
    EXPORT_TYPE_SIZE,
    EXPORT_COUNT,
} VmExport;

extern const char *const vm_export_names[EXPORT_COUNT];

typedef enum VmState { VM_UNDESCRIBED, VM_STARTING, VM_READY, VM_UNSUPPORTED } VmState;

typedef struct VmLookup {
    uint64_t exports[EXPORT_COUNT]; // their addresses
    VmState state;
    char release[64];
    VmDescription description;
} VmLookup;

// An OutsideWork. It brings a VmLookup as far as the JVM's start allows.
void vm_look_up(int memory, void *message);
