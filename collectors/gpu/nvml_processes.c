// One list has their memory. Another has samples of their shares of the GPU, for those that had
// any.
#include "collectors/gpu/nvml_processes.h"

#include "base/pid_namespace.h"
#include "collectors/probes/proc.h"
#include "collectors/reading/kernel_files.h"
#include "model/evaluate.h"
#include "tables/gpu.h"

#include <stdlib.h>
#include <sys/param.h>

enum { USUAL_ROOM = 128, MOST_ROOM = 1 << 16 };

static bool read_list(NvmlProcessLister list, NvmlProcessLister old_list, NvmlDevice *device,
                      const Row *gpu, GpuReport *report)
{
    const size_t item_bytes =
        list != NULL ? sizeof(NvmlProcess) : offsetof(NvmlProcess, gpu_instance);
    list = list != NULL ? list : old_list;
    NvmlProcess *items = NULL;
    uint32_t count = 0;
    NvmlResult result = NVML_INSUFFICIENT_SIZE;
    for (uint32_t room = USUAL_ROOM; result == NVML_INSUFFICIENT_SIZE && room <= MOST_ROOM;
         room *= 2) {
        items = reallocate(items, room, sizeof *items);
        count = room;
        result = NVML_CALL(list, device, &count, items);
        count = MIN(count, room);
    }
    for (uint32_t index = 0; result == NVML_SUCCESS && index < count; index++) {
        NvmlProcess process = {};
        memcpy(&process, (const char *)items + index * item_bytes, item_bytes);
        GpuUse *use = gpu_report_use(report, gpu->key, (int32_t)process.pid);
        // One that both draws and computes is in both lists, with the same memory.
        if (process.memory_bytes < INT64_MAX) {
            use->memory_bytes = fmax(use->memory_bytes, (double)process.memory_bytes);
        }
    }
    free(items);
    return result == NVML_SUCCESS;
}

static double mean_share(const NvmlProcessSample samples[], uint32_t count, int32_t pid)
{
    double sum_pct = 0;
    double own_count = 0;
    for (const NvmlProcessSample *sample = samples; sample < samples + count; sample++) {
        if (sample->pid == (uint32_t)pid) {
            sum_pct += MAX(sample->cores_pct, MAX(sample->encoder_pct, sample->decoder_pct));
            own_count++;
        }
    }
    return known_or_zero(divide(sum_pct / 100, own_count));
}

static void read_shares(const Nvml *nvml, NvmlDevice *device, uint64_t *sampled_microseconds,
                        GpuUse uses[], size_t use_count)
{
    NvmlProcessSample *samples = NULL;
    uint32_t count = 0;
    NvmlResult result = NVML_INSUFFICIENT_SIZE;
    for (uint32_t room = USUAL_ROOM; result == NVML_INSUFFICIENT_SIZE && room <= MOST_ROOM;
         room *= 2) {
        samples = reallocate(samples, room, sizeof *samples);
        count = room;
        result = NVML_CALL(nvml->process_samples, device, samples, &count, *sampled_microseconds);
        count = result == NVML_SUCCESS ? MIN(count, room) : 0;
    }
    for (uint32_t index = 0; index < count; index++) {
        *sampled_microseconds = MAX(*sampled_microseconds, samples[index].wall_microseconds);
    }
    const bool has_answered = result == NVML_SUCCESS || result == NVML_NOT_FOUND;
    for (size_t index = 0; has_answered && index < use_count; index++) {
        uses[index].busy_share = mean_share(samples, count, uses[index].pid);
    }
    free(samples);
}

static bool maps_the_driver(Span maps)
{
    return span_holds(maps, "/dev/nvidia") || span_holds(maps, "/libnvidia-") ||
           span_holds(maps, "/libcuda.");
}

// Many drivers give the host's pids, which in another pid namespace are those of other processes.
// Drops those from `first` on that would name such a one, and returns whether all were found here.
static bool drop_namesakes(GpuReport *report, size_t first)
{
    KernelFiles *files = kernel_files_open("/");
    bool are_all_here = true;
    size_t kept = first;
    for (size_t index = first; files != NULL && index < report->uses.count; index++) {
        const GpuUse use = report->uses.items[index];
        Span maps;
        const bool is_here =
            kernel_read(files, &maps, "proc/%d/maps", process_living_id(use.pid)) &&
            maps_the_driver(maps);
        if (is_here || !kernel_path_exists(files, "proc/%d", use.pid)) {
            report->uses.items[kept++] = use;
        }
        are_all_here &= is_here;
    }
    report->uses.count = kept;
    kernel_files_close(files);
    return files != NULL && are_all_here;
}

void nvml_read_processes(const Nvml *nvml, NvmlDevice *device, uint64_t *sampled_microseconds,
                         Row *gpu, GpuReport *report)
{
    const size_t first = report->uses.count;
    row_set(gpu, GPU_KNOWS_USERS,
            read_list(nvml->compute_processes, nvml->old_compute_processes, device, gpu, report));
    read_list(nvml->graphics_processes, nvml->old_graphics_processes, device, gpu, report);
    if (own_pid_namespace() != 0 && !drop_namesakes(report, first)) {
        row_set(gpu, GPU_KNOWS_USERS, false);
    }
    if (report->uses.count > first) {
        read_shares(nvml, device, sampled_microseconds, report->uses.items + first,
                    report->uses.count - first);
    }
}
