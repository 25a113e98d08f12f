// /sys/devices/system/edac/mc has a folder for each memory controller, and in that one for each
// module, named dimm0 or rank0. Only a controller that has counted more is asked for its modules.
#include "tables/ecc.h"
#include "collectors/reading/kernel_files.h"

#include <stdlib.h>

#define CONTROLLERS "sys/devices/system/edac/mc"

typedef struct EccState {
    bool is_absent;       // so it is not looked for again
    KeyMap module_errors; // by {the controller, the hash of the module's folder}
} EccState;

static uint64_t all_errors(const Row *controller)
{
    return row_number(controller, ECC_CORRECTED) + row_number(controller, ECC_UNCORRECTED);
}

static uint64_t errors_gained(EccState *state, KernelFiles *files, const Row *controller,
                              const char *folder)
{
    uint64_t corrected = 0;
    uint64_t uncorrected = 0;
    kernel_read_number(files, &corrected, "%s/dimm_ce_count", folder);
    kernel_read_number(files, &uncorrected, "%s/dimm_ue_count", folder);
    uint64_t *known =
        key_map_get_or_add(&state->module_errors,
                           (Key){controller->key.major, span_hash(span_of(folder))}, sizeof *known);
    const uint64_t before = *known;
    *known = corrected + uncorrected;
    return *known > before ? *known - before : 0;
}

static void name_module(EccState *state, KernelFiles *files, Row *controller)
{
    const char *name = row_text(controller, ECC_CONTROLLER);
    DIR *listing = kernel_open_directory(files, CONTROLLERS "/%s", name);
    if (listing == NULL) {
        return;
    }
    uint64_t most = 0;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const Span module = span_of(entry->d_name);
        if (!span_starts_with(module, "dimm") && !span_starts_with(module, "rank")) {
            continue;
        }
        char *folder = format_string(CONTROLLERS "/%s/%s", name, entry->d_name);
        const uint64_t gained = errors_gained(state, files, controller, folder);
        if (gained > most) {
            most = gained;
            kernel_read_cell(files, controller, ECC_MODULE, "%s/dimm_label", folder);
        }
        free(folder);
    }
    closedir(listing);
}

static void read_controller(EccState *state, Collection *collection, const char *name, Key key)
{
    Row *controller = draft_row(collection->draft, &ecc_table, key);
    row_set_string(controller, ECC_CONTROLLER, name);
    kernel_read_cell(collection->files, controller, ECC_CORRECTED, CONTROLLERS "/%s/ce_count",
                     name);
    kernel_read_cell(collection->files, controller, ECC_UNCORRECTED, CONTROLLERS "/%s/ue_count",
                     name);
    const Row *before = collection_previous_row(collection, &ecc_table, key);
    if (all_errors(controller) != all_errors(before)) {
        name_module(state, collection->files, controller);
    } else {
        row_set_string(controller, ECC_MODULE, row_text(before, ECC_MODULE));
    }
}

static void collect(void *opened, Collection *collection)
{
    EccState *state = opened;
    draft_begin(collection->draft, &ecc_table);
    DIR *listing = state->is_absent ? NULL : kernel_open_directory(collection->files, CONTROLLERS);
    state->is_absent = collection->is_live;
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        Span rest = span_of(entry->d_name);
        Key key = {};
        if (span_take_prefix(&rest, "mc") && span_take_unsigned(&rest, &key.major)) {
            read_controller(state, collection, entry->d_name, key);
            state->is_absent = false;
        }
    }
    closedir(listing);
}

static void *open_ecc(void)
{
    return NEW(EccState);
}

static void close_ecc(void *opened)
{
    EccState *state = opened;
    key_map_free(&state->module_errors, free);
    free(state);
}

const Collector ecc_collector = {
    .name = "ecc",
    .tables = {&ecc_table},
    .owns_tables = true,
    .period_seconds = 2,
    .open = open_ecc,
    .collect = collect,
    .close = close_ecc,
};
