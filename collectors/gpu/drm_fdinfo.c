// Lines such as "drm-engine-gfx: 1200 ns" and "drm-resident-vram: 64 KiB". Drivers name their own
// engines and regions of memory.
#include "collectors/gpu/drm_fdinfo.h"

#include "model/evaluate.h"
#include "tables/gpu.h"

#include <sys/param.h>

// The best first: the second is its old name, and the last also counts what has been moved out.
static const char *const memory_prefixes[] = {"resident-", "memory-", "total-"};

// By each of those. NAN where there is no such line.
typedef struct RegionSums {
    double on_card[LENGTH_OF(memory_prefixes)];
    double elsewhere[LENGTH_OF(memory_prefixes)];
} RegionSums;

static DrmEngine *engine_named(DrmUsage *usage, Span name)
{
    const uint64_t name_hash = span_hash(name);
    for (size_t index = 0; index < usage->engine_count; index++) {
        if (usage->engines[index].name_hash == name_hash) {
            return &usage->engines[index];
        }
    }
    if (usage->engine_count == MAX_DRM_ENGINES) {
        return NULL;
    }
    usage->engines[usage->engine_count] = (DrmEngine){name_hash, .capacity = 1};
    return &usage->engines[usage->engine_count++];
}

static bool take_engine_line(DrmUsage *usage, Span key, uint64_t number)
{
    const bool is_capacity = span_take_prefix(&key, "engine-capacity-");
    const bool is_time = !is_capacity && span_take_prefix(&key, "engine-");
    const bool is_total = span_take_prefix(&key, "total-cycles-");
    if (!is_capacity && !is_time && !is_total && !span_take_prefix(&key, "cycles-")) {
        return false;
    }
    DrmEngine *engine = engine_named(usage, key);
    if (engine == NULL) {
        return true;
    }
    if (is_capacity) {
        engine->capacity = MAX(number, 1);
    } else if (is_time) {
        engine->has_nanoseconds = true;
        engine->busy_nanoseconds = number;
    } else if (is_total) {
        engine->total_cycles = number;
    } else {
        engine->busy_cycles = number;
    }
    return true;
}

static void take_memory_line(RegionSums *sums, Span key, uint64_t number, Span unit)
{
    const double unit_bytes = span_equals(unit, "MiB")   ? 0x1p20
                              : span_equals(unit, "KiB") ? 0x1p10
                                                         : 1;
    for (size_t index = 0; index < LENGTH_OF(memory_prefixes); index++) {
        if (span_take_prefix(&key, memory_prefixes[index])) {
            const bool is_on_card = span_starts_with(key, "vram") || span_starts_with(key, "local");
            double *sum = is_on_card ? &sums->on_card[index] : &sums->elsewhere[index];
            *sum = known_or_zero(*sum) + (double)number * unit_bytes;
            return;
        }
    }
}

// A GPU without memory of its own uses the machine's.
static double memory_of(const RegionSums *sums)
{
    for (size_t index = 0; index < LENGTH_OF(memory_prefixes); index++) {
        if (!isnan(sums->on_card[index]) || !isnan(sums->elsewhere[index])) {
            const double bytes =
                !isnan(sums->on_card[index]) ? sums->on_card[index] : sums->elsewhere[index];
            return bytes < 0x1p60 ? bytes : NAN;
        }
    }
    return NAN;
}

bool drm_usage_parse(Span text, DrmUsage *usage)
{
    *usage = (DrmUsage){};
    RegionSums sums = {{NAN, NAN, NAN}, {NAN, NAN, NAN}};
    bool is_client = false;
    for (Span line, key; span_take_line(&text, &line);) {
        uint64_t number = 0;
        if (!span_take_prefix(&line, "drm-") || !span_take_until(&line, ':', &key)) {
            continue;
        }
        is_client = true;
        if (span_equals(key, "pdev")) {
            usage->has_address = take_pci_address(&line, &usage->address);
        } else if (span_equals(key, "client-id")) {
            usage->has_id = span_take_unsigned(&line, &usage->id);
        } else if (span_take_unsigned(&line, &number) && !take_engine_line(usage, key, number)) {
            take_memory_line(&sums, key, number, span_trim(line));
        }
    }
    usage->memory_bytes = memory_of(&sums);
    return is_client;
}

static double advance(uint64_t *count, uint64_t before)
{
    *count = MAX(*count, before);
    return (double)(*count - before);
}

double drm_engine_advance(DrmEngine *engine, const DrmUsage *before, int64_t elapsed_nanoseconds)
{
    // Some drivers list an engine only once it has been used.
    DrmEngine earlier = {.total_cycles = engine->total_cycles};
    for (size_t index = 0; index < before->engine_count; index++) {
        if (before->engines[index].name_hash == engine->name_hash) {
            earlier = before->engines[index];
        }
    }
    const double share = engine->has_nanoseconds
                             ? divide(advance(&engine->busy_nanoseconds, earlier.busy_nanoseconds),
                                      (double)elapsed_nanoseconds)
                             : divide(advance(&engine->busy_cycles, earlier.busy_cycles),
                                      advance(&engine->total_cycles, earlier.total_cycles));
    return share / (double)engine->capacity;
}
