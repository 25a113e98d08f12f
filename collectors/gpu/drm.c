// GPUs whose drivers are part of the kernel: AMD's, Intel's and those of phones and boards.
#include "base/clock.h"
#include "collectors/gpu/drm_clients.h"
#include "collectors/gpu/sleep.h"
#include "collectors/reading/kernel_files.h"
#include "tables/gpu.h"

#include <stdlib.h>

static constexpr int64_t search_period_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct DrmSource {
    GpuSource source;
    DrmCards cards;
    DrmClients clients;
    int64_t next_search_nanoseconds;
    KernelFiles *own_files; // for the worker, since the sampler's are not to be shared
    KernelFiles *files;     // for this read
    Moment moment;
} DrmSource;

static bool has_busy_user(const GpuReport *report, const Row *gpu)
{
    for (size_t index = 0; index < report->uses.count; index++) {
        const GpuUse *use = &report->uses.items[index];
        if (key_equals(use->gpu, gpu->key) && use->busy_share > 0) {
            return true;
        }
    }
    return false;
}

static void read_all(WorkItem *work)
{
    DrmSource *drm = (DrmSource *)work;
    GpuReport *report = &drm->source.report;
    const int64_t now =
        drm->files == drm->own_files ? clock_uptime_nanoseconds() : drm->moment.uptime_nanoseconds;
    drm_clients_read(&drm->clients, &drm->cards, drm->files, now, report);
    for (size_t index = 0; index < drm->cards.count; index++) {
        DrmCard *card = &drm->cards.items[index];
        Row *gpu = report->gpus.items[index];
        const bool has_work = has_busy_user(report, gpu);
        if (!card->is_asleep && (has_work || now >= card->rest_end_nanoseconds)) {
            drm_card_read(card, drm->files, gpu);
            card->was_idle = !has_work && row_number(gpu, GPU_BUSY) == 0;
        }
    }
}

// Returns whether it is awake.
static bool list_card(DrmCard *card, const Collection *collection, GpuReport *report)
{
    if (card->was_idle) {
        card->rest_end_nanoseconds = gpu_rest_end(collection, card->device);
        card->was_idle = false;
    }
    card->is_asleep = gpu_is_asleep(collection->files, card->device);
    Row *gpu = gpu_report_add(report, card->identity);
    row_set(gpu, GPU_ASLEEP, false);
    if (card->is_asleep) {
        gpu_set_asleep(gpu);
        card->rest_end_nanoseconds = 0;
    }
    return !card->is_asleep;
}

static bool prepare(GpuSource *source, Collection *collection)
{
    DrmSource *drm = (DrmSource *)source;
    drm->moment = *collection->moment;
    if (!collection->is_live || drm->moment.uptime_nanoseconds >= drm->next_search_nanoseconds) {
        drm_cards_find(&drm->cards, collection->files);
        drm->next_search_nanoseconds = drm->moment.uptime_nanoseconds + search_period_nanoseconds;
    }
    bool is_any_awake = false;
    for (size_t index = 0; index < drm->cards.count; index++) {
        is_any_awake |= list_card(&drm->cards.items[index], collection, &source->report);
    }
    if (!is_any_awake) {
        return false;
    }
    drm_clients_find(&drm->clients, collection);
    if (collection->is_live && drm->own_files == NULL) {
        drm->own_files = kernel_files_open("/");
    }
    drm->files = collection->is_live ? drm->own_files : collection->files;
    return drm->files != NULL;
}

static void close_drm(WorkItem *work)
{
    DrmSource *drm = (DrmSource *)work;
    gpu_report_clear(&drm->source.report);
    drm_cards_free(&drm->cards);
    drm_clients_free(&drm->clients);
    kernel_files_close(drm->own_files);
    free(drm);
}

static GpuSource *open_drm(void)
{
    DrmSource *drm = NEW(DrmSource);
    drm->source.work = (WorkItem){read_all, close_drm};
    return &drm->source;
}

const GpuDriver drm_driver = {open_drm, prepare};
