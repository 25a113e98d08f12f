#include "diagnose/storage/transfers.h"

#include "diagnose/storage/stack.h"
#include "model/evaluate.h"
#include "tables/memory.h"
#include "tables/swap.h"

#include <math.h>
#include <string.h>

// The part of some swap traffic that stays in zram. Where other devices hold pages too, zram's own
// `disk_field` tells.
static double zram_part(const Sample *sample, double bytes_per_s, const Field *disk_field)
{
    const Readings *devices = sample_table(sample, &swap_table);
    bool has_zram = false;
    bool has_others = false;
    double served_bytes_per_s = 0;
    for (size_t index = 0; index < devices->count; index++) {
        const Reading *device = &devices->items[index];
        const char *type = reading_text(device, &swap_type);
        const char *path = reading_text(device, &swap_name);
        if (type != NULL && path != NULL && strcmp(type, "zram") == 0) {
            const Reading *disk = disk_named(sample, span_of(basename(path)));
            served_bytes_per_s += known_or_zero(reading_number(disk, disk_field));
            has_zram = true;
        } else {
            has_others |= reading_number(device, &swap_used_bytes) > 0;
        }
    }
    return has_zram && !has_others ? bytes_per_s : fmin(bytes_per_s, served_bytes_per_s);
}

Transfers stored_swapping(const Sample *sample)
{
    const double in = sample_number(sample, &memory_swap_in_bytes_per_s);
    const double out = sample_number(sample, &memory_swap_out_bytes_per_s);
    return (Transfers){in - zram_part(sample, in, &disk_read_bytes_per_s),
                       out - zram_part(sample, out, &disk_write_bytes_per_s)};
}

Transfers stored_refaults(const Sample *sample, double refault_bytes_per_s)
{
    const double swapped_in = known_or_zero(sample_number(sample, &memory_swap_in_bytes_per_s));
    const double decompressed = known_or_zero(sample_number(sample, &memory_zswap_in_bytes_per_s)) +
                                zram_part(sample, swapped_in, &disk_read_bytes_per_s);
    return (Transfers){refault_bytes_per_s - decompressed};
}
