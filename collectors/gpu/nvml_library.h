// As much of NVIDIA's management library as usetop calls. It comes with the driver, so it is opened
// at run time. Each call returns 0 or an error; one that the library lacks is NVML_NOT_SUPPORTED.
#pragma once

#include <stdint.h>

typedef enum NvmlResult {
    NVML_SUCCESS = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_GPU_IS_LOST = 15,
    NVML_VERSION_MISMATCH = 18,
} NvmlResult;

typedef struct NvmlDevice NvmlDevice;
typedef struct NvmlEventSet NvmlEventSet;

typedef struct NvmlPciInfo {
    char short_address[16];
    uint32_t domain, bus, device, device_id, subsystem_id;
    char address[32];
} NvmlPciInfo;

typedef struct NvmlUtilization {
    uint32_t cores_pct, memory_pct;
} NvmlUtilization;

typedef struct NvmlMemory {
    uint64_t total, free, used;
} NvmlMemory;

// The later form, whose `used` leaves out the driver's reserve.
typedef struct NvmlMemory2 {
    uint32_t version;
    uint64_t total, reserved, free, used;
} NvmlMemory2;

// The oldest calls leave out the last two members.
typedef struct NvmlProcess {
    uint32_t pid;
    uint64_t memory_bytes; // all ones for unknown
    uint32_t gpu_instance, compute_instance;
} NvmlProcess;

typedef struct NvmlProcessSample {
    uint32_t pid;
    uint64_t wall_microseconds;
    uint32_t cores_pct, memory_pct, encoder_pct, decoder_pct;
} NvmlProcessSample;

typedef struct NvmlEvent {
    NvmlDevice *device;
    uint64_t type, data;
    uint32_t gpu_instance, compute_instance;
} NvmlEvent;

typedef NvmlResult (*NvmlProcessLister)(NvmlDevice *, uint32_t *count, NvmlProcess *);

// A member is NULL where the library lacks it. `kind` picks a sensor, limit or clock.
typedef struct Nvml {
    NvmlResult (*start)(void);
    NvmlResult (*count_devices)(uint32_t *);
    NvmlResult (*device)(uint32_t index, NvmlDevice **);
    NvmlResult (*name)(NvmlDevice *, char *, uint32_t bytes);
    NvmlResult (*pci_info)(NvmlDevice *, NvmlPciInfo *);
    NvmlResult (*utilization)(NvmlDevice *, NvmlUtilization *);
    NvmlResult (*memory)(NvmlDevice *, NvmlMemory *);
    NvmlResult (*memory2)(NvmlDevice *, NvmlMemory2 *);
    NvmlResult (*temperature)(NvmlDevice *, int kind, uint32_t *celsius);
    NvmlResult (*temperature_limit)(NvmlDevice *, int kind, uint32_t *celsius);
    NvmlResult (*power)(NvmlDevice *, uint32_t *milliwatts);
    NvmlResult (*power_limit)(NvmlDevice *, uint32_t *milliwatts);
    NvmlResult (*clock)(NvmlDevice *, int kind, uint32_t *megahertz);
    NvmlResult (*max_clock)(NvmlDevice *, int kind, uint32_t *megahertz);
    NvmlResult (*throttle_reasons)(NvmlDevice *, uint64_t *);
    NvmlResult (*memory_errors)(NvmlDevice *, int is_uncorrected, int is_lifelong, uint64_t *);
    NvmlProcessLister compute_processes, graphics_processes;
    NvmlProcessLister old_compute_processes, old_graphics_processes;
    NvmlResult (*process_samples)(NvmlDevice *, NvmlProcessSample *, uint32_t *count,
                                  uint64_t since_microseconds);
    NvmlResult (*new_event_set)(NvmlEventSet **);
    NvmlResult (*subscribe)(NvmlDevice *, uint64_t types, NvmlEventSet *);
    NvmlResult (*next_event)(NvmlEventSet *, NvmlEvent *, uint32_t wait_milliseconds);
} Nvml;

#define NVML_CALL(function, ...) ((function) != NULL ? (function)(__VA_ARGS__) : NVML_NOT_SUPPORTED)

// False where the library is not installed. It stays loaded, since a call may never return.
bool nvml_load(Nvml *nvml);
