#include "collectors/gpu/nvml_library.h"

#include "base/allocate.h"

#include <dlfcn.h>
#include <string.h>

#ifdef STATIC_BUILD

// The library needs the machine's own libc beside it.
bool nvml_load(Nvml *)
{
    return false;
}

#else

// Of several names for one member, the first that the library has counts.
static const struct {
    size_t offset;
    const char *names[3];
} calls[] = {
    {offsetof(Nvml, start), {"nvmlInit_v2", "nvmlInit"}},
    {offsetof(Nvml, count_devices), {"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"}},
    {offsetof(Nvml, device), {"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"}},
    {offsetof(Nvml, name), {"nvmlDeviceGetName"}},
    {offsetof(Nvml, pci_info), {"nvmlDeviceGetPciInfo_v3", "nvmlDeviceGetPciInfo_v2"}},
    {offsetof(Nvml, utilization), {"nvmlDeviceGetUtilizationRates"}},
    {offsetof(Nvml, memory), {"nvmlDeviceGetMemoryInfo"}},
    {offsetof(Nvml, memory2), {"nvmlDeviceGetMemoryInfo_v2"}},
    {offsetof(Nvml, temperature), {"nvmlDeviceGetTemperature"}},
    {offsetof(Nvml, temperature_limit), {"nvmlDeviceGetTemperatureThreshold"}},
    {offsetof(Nvml, power), {"nvmlDeviceGetPowerUsage"}},
    {offsetof(Nvml, power_limit), {"nvmlDeviceGetEnforcedPowerLimit"}},
    {offsetof(Nvml, clock), {"nvmlDeviceGetClockInfo"}},
    {offsetof(Nvml, max_clock), {"nvmlDeviceGetMaxClockInfo"}},
    {offsetof(Nvml, throttle_reasons),
     {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}},
    {offsetof(Nvml, memory_errors), {"nvmlDeviceGetTotalEccErrors"}},
    {offsetof(Nvml, compute_processes),
     {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}},
    {offsetof(Nvml, graphics_processes),
     {"nvmlDeviceGetGraphicsRunningProcesses_v3", "nvmlDeviceGetGraphicsRunningProcesses_v2"}},
    {offsetof(Nvml, old_compute_processes), {"nvmlDeviceGetComputeRunningProcesses"}},
    {offsetof(Nvml, old_graphics_processes), {"nvmlDeviceGetGraphicsRunningProcesses"}},
    {offsetof(Nvml, process_samples), {"nvmlDeviceGetProcessUtilization"}},
    {offsetof(Nvml, new_event_set), {"nvmlEventSetCreate"}},
    {offsetof(Nvml, subscribe), {"nvmlDeviceRegisterEvents"}},
    {offsetof(Nvml, next_event), {"nvmlEventSetWait_v2", "nvmlEventSetWait"}},
};

bool nvml_load(Nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    for (size_t index = 0; library != NULL && index < LENGTH_OF(calls); index++) {
        void *function = NULL;
        for (const char *const *name = calls[index].names; function == NULL && *name != NULL;
             name++) {
            function = dlsym(library, *name);
        }
        memcpy((char *)nvml + calls[index].offset, &function, sizeof function);
    }
    return nvml->start != NULL;
}

#endif
