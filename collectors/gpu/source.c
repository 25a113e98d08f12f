#include "collectors/gpu/source.h"

#include "tables/gpu.h"

#include <math.h>
#include <stdlib.h>

Row *gpu_report_add(GpuReport *report, const Row *identity)
{
    Row *gpu = row_copy(identity);
    ARRAY_PUSH(&report->gpus, gpu);
    return gpu;
}

// A source lists the uses of one GPU together.
GpuUse *gpu_report_use(GpuReport *report, Key gpu, int32_t pid)
{
    for (size_t left = report->uses.count; left > 0; left--) {
        GpuUse *use = &report->uses.items[left - 1];
        if (!key_equals(use->gpu, gpu)) {
            break;
        }
        if (use->pid == pid) {
            return use;
        }
    }
    ARRAY_PUSH(&report->uses, (GpuUse){gpu, pid, NAN, NAN});
    return &report->uses.items[report->uses.count - 1];
}

void gpu_report_clear(GpuReport *report)
{
    for (size_t index = 0; index < report->gpus.count; index++) {
        row_release(report->gpus.items[index]);
    }
    free(report->gpus.items);
    free(report->uses.items);
    *report = (GpuReport){};
}

void gpu_set_busy(Row *gpu, double share)
{
    if (!isnan(share)) {
        row_set_signed(gpu, GPU_BUSY, llround(1e6 * fmin(share, 1)));
    }
}

void gpu_set_asleep(Row *gpu)
{
    row_set(gpu, GPU_ASLEEP, true);
    gpu_set_busy(gpu, 0);
}
