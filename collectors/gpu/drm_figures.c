// Each driver has files of its own, so all are tried. Sensors follow the names of hwmon.
#include "collectors/gpu/drm_cards.h"
#include "collectors/reading/kernel_files.h"
#include "tables/gpu.h"

#include <stdlib.h>

enum { MAX_TEMPERATURE_CHANNELS = 3 };

// Of several for one column, the last that can be read counts.
typedef struct FigureFile {
    const char *path;
    ColumnId column;
    double factor; // to the column's unit
} FigureFile;

// From the card's own folder.
static const FigureFile card_files[] = {
    {"device/gpu_busy_percent", GPU_BUSY, 1e4},
    {"device/mem_info_vram_used", GPU_MEMORY_USED, 1},
    {"device/mem_info_vram_total", GPU_MEMORY_TOTAL, 1},
    {"gt_act_freq_mhz", GPU_CLOCK, 1e3},
    {"gt_RP0_freq_mhz", GPU_MAX_CLOCK, 1e3},
    {"device/tile0/gt0/freq0/act_freq", GPU_CLOCK, 1e3},
    {"device/tile0/gt0/freq0/rp0_freq", GPU_MAX_CLOCK, 1e3},
};

static const FigureFile hwmon_files[] = {
    {"power1_input", GPU_POWER, 1},     {"power1_average", GPU_POWER, 1},
    {"energy2_input", GPU_ENERGY, 1},   {"energy1_input", GPU_ENERGY, 1},
    {"power1_max", GPU_POWER_LIMIT, 1}, {"power1_cap", GPU_POWER_LIMIT, 1},
    {"freq1_input", GPU_CLOCK, 1e-3},
};

// Those of Intel's two drivers, the gravest first.
static const char *const throttle_stems[] = {"gt/gt0/throttle_reason_",
                                             "device/tile0/gt0/freq0/throttle/reason_"};
static const struct {
    const char *name;
    GpuThrottle throttle;
} throttle_reasons[] = {
    {"thermal", GPU_THROTTLE_HEAT},
    {"prochot", GPU_THROTTLE_HARDWARE},
    {"pl1", GPU_THROTTLE_POWER_CAP},
};

static void read_figures(KernelFiles *files, Row *gpu, const char *folder,
                         const FigureFile figures[], size_t count)
{
    for (const FigureFile *figure = figures; figure < figures + count; figure++) {
        uint64_t number = 0;
        if (kernel_read_number(files, &number, "%s/%s", folder, figure->path) &&
            (double)number * figure->factor < 0x1p62) {
            row_set(gpu, figure->column, (uint64_t)((double)number * figure->factor));
        }
    }
}

// The edge, the hottest spot and the memory each have a limit of their own.
static void read_temperature(KernelFiles *files, Row *gpu, const char *hwmon)
{
    double highest_share = -1;
    for (int channel = 1; channel <= MAX_TEMPERATURE_CHANNELS; channel++) {
        uint64_t temperature = 0;
        uint64_t limit = 0;
        if (!kernel_read_number(files, &temperature, "%s/temp%d_input", hwmon, channel)) {
            continue;
        }
        kernel_read_number(files, &limit, "%s/temp%d_crit", hwmon, channel);
        const double share = limit > 0 ? (double)temperature / (double)limit : 0;
        if (share > highest_share) {
            highest_share = share;
            row_set(gpu, GPU_TEMPERATURE, temperature);
            if (limit > 0) {
                row_set(gpu, GPU_TEMPERATURE_LIMIT, limit);
            }
        }
    }
}

static void read_throttle(KernelFiles *files, Row *gpu, const char *folder, const char *stem)
{
    for (size_t index = 0; index < LENGTH_OF(throttle_reasons); index++) {
        uint64_t is_set = 0;
        if (!kernel_read_number(files, &is_set, "%s/%s%s", folder, stem,
                                throttle_reasons[index].name)) {
            return;
        }
        row_set(gpu, GPU_THROTTLE, is_set ? throttle_reasons[index].throttle : GPU_THROTTLE_NONE);
        if (is_set) {
            return;
        }
    }
}

static void read_memory_errors(KernelFiles *files, Row *gpu, const char *device)
{
    Span text;
    uint64_t counts[2];
    if (kernel_read(files, &text, "%s/ras/umc_err_count", device) &&
        span_find_number(text, "ce:", &counts[0]) && span_find_number(text, "ue:", &counts[1])) {
        row_set_many(gpu, GPU_CORRECTED_ERRORS, counts, LENGTH_OF(counts));
    }
}

void drm_card_read(const DrmCard *card, KernelFiles *files, Row *gpu)
{
    char *folder = format_string("sys/class/drm/%s", row_text(gpu, GPU_NAME));
    read_figures(files, gpu, folder, card_files, LENGTH_OF(card_files));
    for (size_t index = 0; index < LENGTH_OF(throttle_stems); index++) {
        read_throttle(files, gpu, folder, throttle_stems[index]);
    }
    free(folder);
    if (card->hwmon != NULL) {
        read_figures(files, gpu, card->hwmon, hwmon_files, LENGTH_OF(hwmon_files));
        read_temperature(files, gpu, card->hwmon);
    }
    read_memory_errors(files, gpu, card->device);
    Span model;
    if (kernel_read(files, &model, "%s/product_name", card->device) &&
        span_trim(model).length > 0) {
        row_set_text(gpu, GPU_MODEL, span_trim(model));
    }
}
