// A stand-in for NVIDIA's libnvidia-ml.so.1, with one GPU. Each figure is the number in a file of
// that name in the folder $STAND_IN_GPU, and a call whose file is missing is not supported.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6, TIMED_OUT = 10, GPU_IS_LOST = 15 };

typedef struct Process {
    uint32_t pid;
    uint64_t memory_bytes;
#ifndef OLD_CALLS
    uint32_t gpu_instance, compute_instance;
#endif
} Process;

typedef struct ProcessSample {
    uint32_t pid;
    uint64_t microseconds;
    uint32_t shares_pct[4];
} ProcessSample;

typedef struct Event {
    void *device;
    uint64_t type, data;
} Event;

static int the_device;

static int read_wide(const char *name, uint64_t *number)
{
    char path[4096];
    char text[32] = "";
    snprintf(path, sizeof path, "%s/%s", getenv("STAND_IN_GPU"), name);
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return NOT_SUPPORTED;
    }
    *number = strtoull(fgets(text, sizeof text, file) != NULL ? text : "", NULL, 10);
    fclose(file);
    return 0;
}

static int read_narrow(const char *name, uint32_t *number)
{
    uint64_t wide = 0;
    const int result = read_wide(name, &wide);
    *number = (uint32_t)wide;
    return result;
}

static uint32_t number_in(const char *name)
{
    uint32_t number = 0;
    read_narrow(name, &number);
    return number;
}

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int nvmlInit_v2(void)
{
    return (int)number_in("start_error");
}

int nvmlDeviceGetCount_v2(uint32_t *count)
{
    *count = 1;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(uint32_t, void **device)
{
    *device = &the_device;
    return 0;
}

int nvmlDeviceGetName(void *, char *name, uint32_t bytes)
{
    snprintf(name, bytes, "Stand-in 1000");
    return 0;
}

int nvmlDeviceGetUtilizationRates(void *, uint32_t *shares_pct)
{
    while (number_in("hangs") != 0) {
        usleep(20000);
    }
    return number_in("lost") != 0 ? GPU_IS_LOST : read_narrow("busy_pct", shares_pct);
}

int nvmlDeviceGetMemoryInfo(void *, uint64_t *total_free_used)
{
    return read_wide("total_bytes", &total_free_used[0]) |
           read_wide("used_bytes", &total_free_used[2]);
}

int nvmlDeviceGetTemperature(void *, int, uint32_t *celsius)
{
    return read_narrow("celsius", celsius);
}

int nvmlDeviceGetPowerUsage(void *, uint32_t *milliwatts)
{
    return read_narrow("milliwatts", milliwatts);
}

int nvmlDeviceGetClockInfo(void *, int, uint32_t *megahertz)
{
    return read_narrow("megahertz", megahertz);
}

int nvmlDeviceGetMaxClockInfo(void *, int, uint32_t *megahertz)
{
    return read_narrow("max_megahertz", megahertz);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *, uint64_t *reasons)
{
    return read_wide("throttle_reasons", reasons);
}

int nvmlDeviceGetTotalEccErrors(void *, int is_uncorrected, int, uint64_t *count)
{
    return read_wide(is_uncorrected != 0 ? "uncorrected" : "corrected", count);
}

#ifdef OLD_CALLS
int nvmlDeviceGetComputeRunningProcesses(void *, uint32_t *count, Process *processes)
#else
int nvmlDeviceGetComputeRunningProcesses_v3(void *, uint32_t *count, Process *processes)
#endif
{
    // The first is in another pid namespace, and has memory that the driver does not tell.
    processes[0] = (Process){INT32_MAX, UINT64_MAX};
    processes[1] = (Process){number_in("pid")};
    *count = read_wide("process_bytes", &processes[1].memory_bytes) == 0 ? 2 : 0;
    return 0;
}

int nvmlDeviceGetProcessUtilization(void *, ProcessSample *samples, uint32_t *count, uint64_t since)
{
    samples[0] = (ProcessSample){number_in("pid"), since + 1, {number_in("process_pct")}};
    *count = 1;
    return number_in("process_pct") != 0 ? 0 : NOT_FOUND;
}

int nvmlEventSetCreate(void **set)
{
    *set = &the_device;
    return 0;
}

int nvmlDeviceRegisterEvents(void *, uint64_t, void *)
{
    return 0;
}

int nvmlEventSetWait_v2(void *, Event *event, uint32_t)
{
    static uint32_t told;
    static uint32_t sequel;
    if (number_in("xid") == told && sequel == 0) {
        return TIMED_OUT;
    }
    const bool is_sequel = sequel != 0;
    told = number_in("xid");
    *event = (Event){&the_device, 8, is_sequel ? sequel : told};
    sequel = is_sequel ? 0 : number_in("next_xid");
    return 0;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
