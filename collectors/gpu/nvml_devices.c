#include "collectors/gpu/nvml_devices.h"

#include "collectors/gpu/source.h"
#include "tables/gpu.h"

#include <stdio.h>

enum {
    CORE_SENSOR = 0,
    SLOWDOWN_LIMIT = 1,
    CORE_CLOCK = 1,
    XID_EVENTS = 0x8,
    POWER_CAP_REASONS = 0x4,
    HARDWARE_REASONS = 0x8 | 0x80,
    HEAT_REASONS = 0x20 | 0x40,
    // Among the GPUs without an address, for those of the kernel's own drivers.
    ROOM_FOR_CARDS = 1 << 16,
};

Row *nvidia_row_new(uint32_t index, const char *address)
{
    Span rest = span_of(address);
    uint64_t major = 0;
    const bool has_address = take_pci_address(&rest, &major) && major != 0;
    major = has_address ? major : FIRST_GPU_WITHOUT_ADDRESS + ROOM_FOR_CARDS + index;
    Row *row = row_new(&gpu_table, (Key){major});
    char name[24];
    snprintf(name, sizeof name, "nvidia%u", index);
    row_set_string(row, GPU_NAME, name);
    row_set_string(row, GPU_DRIVER, "nvidia");
    row_set_string(row, GPU_ADDRESS, has_address ? address : NULL);
    return row;
}

// NVML's units are all a thousand times the columns'.
static void set_figure(Row *gpu, ColumnId column, NvmlResult result, const uint32_t *figure)
{
    if (result == NVML_SUCCESS) {
        row_set(gpu, column, (uint64_t)*figure * 1000);
    }
}

static void describe(const Nvml *nvml, NvmlDevice *device, Row *gpu)
{
    char model[96] = {};
    if (NVML_CALL(nvml->name, device, model, sizeof model - 1) == NVML_SUCCESS) {
        row_set_string(gpu, GPU_MODEL, model);
    }
    uint32_t figure = 0;
    set_figure(gpu, GPU_TEMPERATURE_LIMIT,
               NVML_CALL(nvml->temperature_limit, device, SLOWDOWN_LIMIT, &figure), &figure);
    set_figure(gpu, GPU_MAX_CLOCK, NVML_CALL(nvml->max_clock, device, CORE_CLOCK, &figure),
               &figure);
}

NvidiaGpu nvidia_gpu_open(const Nvml *nvml, uint32_t index, NvmlEventSet *events)
{
    NvmlDevice *device = NULL;
    const NvmlResult result = NVML_CALL(nvml->device, index, &device);
    if (result != NVML_SUCCESS) {
        Row *gpu = nvidia_row_new(index, "");
        row_set(gpu, GPU_LOST, result == NVML_GPU_IS_LOST);
        return (NvidiaGpu){.identity = gpu};
    }
    NvmlPciInfo place = {};
    char address[32] = "";
    if (NVML_CALL(nvml->pci_info, device, &place) == NVML_SUCCESS) {
        snprintf(address, sizeof address, "%04x:%02x:%02x.0", place.domain, place.bus,
                 place.device);
    }
    Row *gpu = nvidia_row_new(index, address);
    describe(nvml, device, gpu);
    if (events != NULL && NVML_CALL(nvml->subscribe, device, XID_EVENTS, events) == NVML_SUCCESS) {
        row_set(gpu, GPU_XID_ERRORS, 0);
    }
    return (NvidiaGpu){device, gpu, .is_open = true};
}

// The later form gives what nvidia-smi shows.
static NvmlResult read_memory(const Nvml *nvml, NvmlDevice *device, Row *gpu)
{
    NvmlMemory2 later = {.version = sizeof later | 2U << 24};
    NvmlMemory memory = {};
    NvmlResult result = NVML_CALL(nvml->memory2, device, &later);
    if (result == NVML_SUCCESS) {
        memory = (NvmlMemory){later.total, later.free, later.used};
    } else {
        result = NVML_CALL(nvml->memory, device, &memory);
    }
    if (result == NVML_SUCCESS) {
        row_set(gpu, GPU_MEMORY_USED, memory.used);
        row_set(gpu, GPU_MEMORY_TOTAL, memory.total);
    }
    return result;
}

static void read_throttle(const Nvml *nvml, NvmlDevice *device, Row *gpu)
{
    uint64_t reasons = 0;
    if (NVML_CALL(nvml->throttle_reasons, device, &reasons) == NVML_SUCCESS) {
        row_set(gpu, GPU_THROTTLE,
                (reasons & HEAT_REASONS) != 0        ? GPU_THROTTLE_HEAT
                : (reasons & HARDWARE_REASONS) != 0  ? GPU_THROTTLE_HARDWARE
                : (reasons & POWER_CAP_REASONS) != 0 ? GPU_THROTTLE_POWER_CAP
                                                     : GPU_THROTTLE_NONE);
    }
}

static void read_memory_errors(const Nvml *nvml, NvmlDevice *device, Row *gpu)
{
    uint64_t counts[2];
    if (NVML_CALL(nvml->memory_errors, device, false, false, &counts[0]) == NVML_SUCCESS &&
        NVML_CALL(nvml->memory_errors, device, true, false, &counts[1]) == NVML_SUCCESS) {
        row_set_many(gpu, GPU_CORRECTED_ERRORS, counts, LENGTH_OF(counts));
    }
}

bool nvidia_gpu_read(const Nvml *nvml, NvmlDevice *device, Row *gpu)
{
    NvmlUtilization use = {};
    const NvmlResult result = NVML_CALL(nvml->utilization, device, &use);
    const bool is_lost =
        result == NVML_GPU_IS_LOST || read_memory(nvml, device, gpu) == NVML_GPU_IS_LOST;
    row_set(gpu, GPU_LOST, is_lost);
    if (is_lost) {
        return false;
    }
    if (result == NVML_SUCCESS) {
        gpu_set_busy(gpu, use.cores_pct / 100.0);
    }
    uint32_t figure = 0;
    set_figure(gpu, GPU_TEMPERATURE, NVML_CALL(nvml->temperature, device, CORE_SENSOR, &figure),
               &figure);
    set_figure(gpu, GPU_POWER, NVML_CALL(nvml->power, device, &figure), &figure);
    set_figure(gpu, GPU_POWER_LIMIT, NVML_CALL(nvml->power_limit, device, &figure), &figure);
    set_figure(gpu, GPU_CLOCK, NVML_CALL(nvml->clock, device, CORE_CLOCK, &figure), &figure);
    read_throttle(nvml, device, gpu);
    read_memory_errors(nvml, device, gpu);
    return true;
}
