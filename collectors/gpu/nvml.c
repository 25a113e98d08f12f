// NVIDIA's GPUs. Starting NVML wakes them all, so nothing is asked while any of them sleeps.
#include "base/clock.h"
#include "collectors/gpu/nvml_devices.h"
#include "collectors/gpu/nvml_processes.h"
#include "collectors/gpu/sleep.h"
#include "collectors/reading/kernel_files.h"
#include "tables/gpu.h"

#include <stdio.h>
#include <stdlib.h>

#define BOUND_DEVICES "sys/bus/pci/drivers/nvidia"

enum { MAX_DEVICES = 256, MAX_EVENTS_PER_READ = 1000 };

static constexpr int64_t retry_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct NvmlSource {
    GpuSource source;
    Nvml nvml;
    bool is_started;
    CollectorStatus failure; // why it is not
    int64_t next_try_nanoseconds;
    ARRAY_OF(char *) addresses; // of the devices that the driver has, by sysfs
    ARRAY_OF(NvidiaGpu) gpus;
    NvmlEventSet *events;
    bool was_idle;
    int64_t rest_end_nanoseconds;
} NvmlSource;

static void give_up(NvmlSource *nvidia, const char *reason, NvmlResult result)
{
    Collection told = {};
    if (result == NVML_VERSION_MISMATCH) {
        collection_partial(&told, "NVML does not match the driver that is loaded");
    } else if (result != NVML_SUCCESS && result != NVML_DRIVER_NOT_LOADED) {
        collection_partial(&told, "%s: error %d", reason, (int)result);
    } else if (nvidia->addresses.count > 0) {
        collection_partial(&told, "%s", reason);
    }
    nvidia->failure = told.status;
}

static void start(NvmlSource *nvidia)
{
    const Nvml *nvml = &nvidia->nvml;
    if (!nvml_load(&nvidia->nvml)) {
        give_up(nvidia, "NVIDIA's GPUs need libnvidia-ml.so.1, and a usetop that is not static",
                NVML_SUCCESS);
        nvidia->next_try_nanoseconds = INT64_MAX;
        return;
    }
    uint32_t count = 0;
    NvmlResult result = nvml->start();
    result = result == NVML_SUCCESS ? NVML_CALL(nvml->count_devices, &count) : result;
    if (result != NVML_SUCCESS) {
        give_up(nvidia, "NVML does not start", result);
        return;
    }
    NVML_CALL(nvml->new_event_set, &nvidia->events);
    for (uint32_t index = 0; index < count && index < MAX_DEVICES; index++) {
        ARRAY_PUSH(&nvidia->gpus, nvidia_gpu_open(nvml, index, nvidia->events));
    }
    nvidia->is_started = true;
    nvidia->failure = (CollectorStatus){};
}

// Work that is stopped or cut short, memory that is retired, and advice on how to recover. These
// follow a fault, and must not hide it.
static bool is_aftermath(uint64_t xid)
{
    return xid == 43 || xid == 45 || xid == 63 || xid == 154;
}

static void count_faults(NvmlSource *nvidia)
{
    bool has_fault[MAX_DEVICES] = {};
    NvmlEvent event = {};
    for (int count = 0;
         nvidia->events != NULL && count < MAX_EVENTS_PER_READ &&
         NVML_CALL(nvidia->nvml.next_event, nvidia->events, &event, 0) == NVML_SUCCESS;
         count++) {
        for (size_t index = 0; index < nvidia->gpus.count; index++) {
            NvidiaGpu *gpu = &nvidia->gpus.items[index];
            if (gpu->is_open && gpu->device == event.device) {
                row_add(gpu->identity, GPU_XID_ERRORS, 1);
                if (!has_fault[index] || !is_aftermath(event.data)) {
                    row_set(gpu->identity, GPU_LAST_XID, event.data);
                }
                has_fault[index] = true;
            }
        }
    }
}

static void read_all(WorkItem *work)
{
    NvmlSource *nvidia = (NvmlSource *)work;
    GpuReport *report = &nvidia->source.report;
    if (!nvidia->is_started) {
        start(nvidia);
    }
    report->status = nvidia->failure;
    count_faults(nvidia);
    nvidia->was_idle = true;
    for (size_t index = 0; index < nvidia->gpus.count; index++) {
        NvidiaGpu *each = &nvidia->gpus.items[index];
        Row *gpu = gpu_report_add(report, each->identity);
        row_set(gpu, GPU_ASLEEP, false);
        if (each->is_open && nvidia_gpu_read(&nvidia->nvml, each->device, gpu)) {
            nvml_read_processes(&nvidia->nvml, each->device, &each->sampled_microseconds, gpu,
                                report);
        }
        nvidia->was_idle &= row_number(gpu, GPU_BUSY) == 0;
    }
}

static int compare_addresses(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void find_devices(NvmlSource *nvidia, KernelFiles *files)
{
    DIR *listing = kernel_open_directory(files, BOUND_DEVICES);
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (take_pci_address(&(Span){entry->d_name, strlen(entry->d_name)}, &(uint64_t){})) {
            ARRAY_PUSH(&nvidia->addresses, copy_string(entry->d_name));
        }
    }
    closedir(listing);
    ARRAY_SORT(&nvidia->addresses, compare_addresses);
}

// Lists the GPUs as the bus sees them, and returns whether they are to be left alone.
static bool are_resting(NvmlSource *nvidia, const Collection *collection, GpuReport *report)
{
    bool is_any_asleep = false;
    for (uint32_t index = 0; index < nvidia->addresses.count; index++) {
        char *device = format_string(BOUND_DEVICES "/%s", nvidia->addresses.items[index]);
        Row *gpu = nvidia_row_new(index, nvidia->addresses.items[index]);
        ARRAY_PUSH(&report->gpus, gpu);
        if (gpu_is_asleep(collection->files, device)) {
            gpu_set_asleep(gpu);
            is_any_asleep = true;
            nvidia->rest_end_nanoseconds = 0;
        } else if (nvidia->was_idle && index == 0) {
            nvidia->rest_end_nanoseconds = gpu_rest_end(collection, device);
        }
        free(device);
    }
    nvidia->was_idle = false;
    return is_any_asleep || collection->moment->uptime_nanoseconds < nvidia->rest_end_nanoseconds;
}

static bool prepare(GpuSource *source, Collection *collection)
{
    NvmlSource *nvidia = (NvmlSource *)source;
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (!collection->is_live) {
        return false;
    }
    if (!nvidia->is_started && now >= nvidia->next_try_nanoseconds &&
        nvidia->addresses.count == 0) {
        find_devices(nvidia, collection->files);
    }
    if (are_resting(nvidia, collection, &source->report) ||
        (!nvidia->is_started && now < nvidia->next_try_nanoseconds)) {
        source->report.status = nvidia->failure;
        return false;
    }
    gpu_report_clear(&source->report);
    nvidia->next_try_nanoseconds = now + retry_nanoseconds;
    return true;
}

// NVML is not shut down, since that can hang too, and the process is about to end.
static void close_nvml(WorkItem *work)
{
    NvmlSource *nvidia = (NvmlSource *)work;
    gpu_report_clear(&nvidia->source.report);
    for (size_t index = 0; index < nvidia->addresses.count; index++) {
        free(nvidia->addresses.items[index]);
    }
    for (size_t index = 0; index < nvidia->gpus.count; index++) {
        row_release(nvidia->gpus.items[index].identity);
    }
    free(nvidia->addresses.items);
    free(nvidia->gpus.items);
    free(nvidia);
}

static GpuSource *open_nvml(void)
{
    NvmlSource *nvidia = NEW(NvmlSource);
    nvidia->source.work = (WorkItem){read_all, close_nvml};
    return &nvidia->source;
}

const GpuDriver nvml_driver = {open_nvml, prepare};
