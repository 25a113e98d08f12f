#include "ui/views/use_summary.h"

#include "model/format.h"
#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/filesystem.h"
#include "tables/finding.h"
#include "tables/gpu.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/softnet.h"
#include "tables/system.h"
#include "tables/tcp.h"

#include <stdio.h>

static void add_words(char phrase[USE_PHRASE_BYTES], const char *words)
{
    const size_t length = strlen(phrase);
    if (length + strlen(", ") < USE_PHRASE_BYTES) {
        snprintf(phrase + length, USE_PHRASE_BYTES - length, "%s%.*s", length > 0 ? ", " : "",
                 (int)(USE_PHRASE_BYTES - length), words);
    }
}

// Adds "`before`NUMBER`after`" to a phrase, if the number is known.
static void add_clause(char phrase[USE_PHRASE_BYTES], const char *before, Unit unit, double number,
                       const char *after)
{
    const size_t length = strlen(phrase);
    if (!isnan(number)) {
        const NumberText text =
            unit == UNIT_PER_SECOND ? format_number(unit, number) : format_quantity(unit, number);
        snprintf(phrase + length, USE_PHRASE_BYTES - length, "%s%s%s%s", length > 0 ? ", " : "",
                 before, text.text, after);
    }
}

// "40G of 64G"
static void add_part_of_whole(UseLine *line, double part_bytes, double whole_bytes)
{
    if (!isnan(part_bytes + whole_bytes)) {
        char words[2 * sizeof(NumberText) + 4];
        snprintf(words, sizeof words, "%s of %s", format_number(UNIT_BYTES, part_bytes).text,
                 format_number(UNIT_BYTES, whole_bytes).text);
        add_words(line->amounts, words);
    }
}

// As short as in a column.
static void add_amount(UseLine *line, const char *before, Unit unit, double number,
                       const char *after)
{
    if (!isnan(number)) {
        char words[USE_PHRASE_BYTES];
        snprintf(words, sizeof words, "%s%s%s", before, format_number(unit, number).text, after);
        add_words(line->amounts, words);
    }
}

static void add_device(UseLine *line)
{
    if (line->device[0] != '\0') {
        add_words(line->amounts, line->device);
    }
}

static void add_stall(UseLine *line, const Sample *sample, const Field *pressure)
{
    add_clause(line->saturation, "stalled ", UNIT_PERCENT, sample_number(sample, pressure), "");
}

static void set_errors(UseLine *line, Unit unit, double count, const char *after)
{
    add_clause(line->errors, "", unit, count, after);
    line->has_errors = count > 0;
}

static void set_utilization(UseLine *line, const Reading *row, const Field *field)
{
    line->row = row;
    line->field = field;
    line->utilization = reading_number(row, field);
}

// The row with the highest known value; of equals, one that counts in the total, so that a disk
// comes before its partition.
static const Reading *busiest(const Sample *sample, const Field *field)
{
    const TableType *table = field->table;
    const Readings *readings = sample_table(sample, table);
    const Reading *best = NULL;
    double highest = -1;
    bool best_counts = false;
    for (size_t index = 0; index < readings->count; index++) {
        const Reading *reading = &readings->items[index];
        const double value = reading_number(reading, field);
        if (value > highest || (value == highest && !best_counts)) {
            best = reading;
            highest = value;
            best_counts = table->counts_in_total == NULL || table->counts_in_total(reading->now);
        }
    }
    return best;
}

// The device that the line's finding is about, which need not be the busiest, or NULL.
static const Reading *alarming_device(const UseLine *line, const Sample *sample, const Field *name)
{
    const char *subject = reading_text(line->alarm, &finding_subject);
    const Readings *devices = sample_table(sample, name->table);
    for (size_t index = 0; subject != NULL && index < devices->count; index++) {
        const char *text = reading_text(&devices->items[index], name);
        if (text != NULL && strcmp(text, subject) == 0) {
            return &devices->items[index];
        }
    }
    return NULL;
}

static void name_device(UseLine *line, const char *name)
{
    if (name != NULL && line->utilization > 0) {
        snprintf(line->device, sizeof line->device, "%s", name);
    }
}

static void name_cpu(UseLine *line, const Reading *cpu)
{
    if (cpu != NULL && line->utilization > 0) {
        snprintf(line->device, sizeof line->device, "CPU %.0f", reading_number(cpu, &cpu_cpu));
    }
}

static void describe_cpu(UseLine *line, const Sample *sample)
{
    set_utilization(line, sample_only(sample, &system_table), &system_busy_pct);
    name_cpu(line, busiest(sample, &cpu_busy_pct));
    const double cpus = sample_number(sample, &system_cpus);
    add_amount(line, "", UNIT_COUNT, cpus, cpus == 1 ? " CPU" : " CPUs");
    add_amount(line, "", UNIT_COUNT, round(sample_number(sample, &system_system_pct)), "% system");
    add_amount(line, "", UNIT_COUNT, round(sample_number(sample, &system_iowait_pct)), "% iowait");
    add_clause(line->saturation, "", UNIT_COUNT, sample_number(sample, &system_waiting),
               " waiting");
    const double stolen = sample_number(sample, &system_steal_pct);
    if (stolen >= 1 && !(sample_number(sample, &system_cpu_pressure_pct) > stolen)) {
        add_clause(line->saturation, "stolen ", UNIT_PERCENT, stolen, "");
    } else {
        add_stall(line, sample, &system_cpu_pressure_pct);
    }
}

static void describe_memory(UseLine *line, const Sample *sample)
{
    set_utilization(line, sample_only(sample, &memory_table), &memory_used_pct);
    add_part_of_whole(line, sample_number(sample, &memory_used_bytes),
                      sample_number(sample, &memory_total_bytes));
    add_amount(line, "", UNIT_BYTES, sample_number(sample, &memory_cache_bytes), " cache");
    add_stall(line, sample, &memory_pressure_pct);
    const double swapped = sample_number(sample, &memory_swap_bytes_per_s);
    if (swapped > 0) {
        add_clause(line->saturation, "swap ", UNIT_BYTES_PER_SECOND, swapped, "");
    } else if (swapped == 0) {
        add_words(line->saturation, "no swapping");
    }
    const double kills = sample_number(sample, &memory_oom_kills);
    set_errors(line, UNIT_COUNT, kills, kills == 1 ? " OOM kill" : " OOM kills");
}

static void describe_disk(UseLine *line, const Sample *sample)
{
    const Reading *disk = alarming_device(line, sample, &disk_name);
    if (disk != NULL) {
        set_utilization(line, disk, &disk_busy_pct);
    } else {
        set_utilization(line, sample_only(sample, &system_table), &system_busiest_disk_pct);
        disk = busiest(sample, &disk_busy_pct);
    }
    const char *mapper_name = reading_text(disk, &disk_mapper_name);
    name_device(line, mapper_name != NULL ? mapper_name : reading_text(disk, &disk_name));
    add_device(line);
    add_amount(line, "", UNIT_BYTES_PER_SECOND, reading_number(disk, &disk_io_bytes_per_s), "/s");
    add_clause(line->saturation, "queue ", UNIT_NUMBER, reading_number(disk, &disk_queue_length),
               "");
    add_stall(line, sample, &system_io_pressure_pct);
    set_errors(line, UNIT_COUNT, sample_number(sample, &system_disk_errors), "");
}

static void describe_space(UseLine *line, const Sample *sample)
{
    const Reading *filesystem = alarming_device(line, sample, &filesystem_mount);
    filesystem = filesystem != NULL ? filesystem : fullest_filesystem(sample);
    set_utilization(line, filesystem, &filesystem_used_pct);
    name_device(line, reading_text(filesystem, &filesystem_mount));
    add_device(line);
    const double used_bytes = reading_number(filesystem, &filesystem_used_bytes);
    add_part_of_whole(line, used_bytes,
                      used_bytes + reading_number(filesystem, &filesystem_available_bytes));
    add_clause(line->saturation, "", UNIT_BYTES,
               reading_number(filesystem, &filesystem_available_bytes), " left");
    add_clause(line->saturation, "inodes ", UNIT_PERCENT,
               reading_number(filesystem, &filesystem_inodes_used_pct), "");
    set_errors(line, UNIT_COUNT, reading_number(filesystem, &filesystem_errors), "");
}

const Reading *loopback_link(const Sample *sample)
{
    const Readings *links = sample_table(sample, &net_table);
    for (size_t index = 0; index < links->count; index++) {
        const char *kind = reading_text(&links->items[index], &net_kind);
        if (kind != NULL && strcmp(kind, "loopback") == 0) {
            return &links->items[index];
        }
    }
    return NULL;
}

// The totals leave loopback out, which must not pass for silence.
static void add_traffic(UseLine *line, const Sample *sample)
{
    const double outer = sample_number(sample, &system_net_bytes_per_s);
    const double looped = reading_number(loopback_link(sample), &net_rx_bytes_per_s);
    if (looped > outer) {
        add_amount(line, "loopback ", UNIT_BYTES_PER_SECOND, looped, "/s");
    }
    add_device(line);
    if (line->field->unit == UNIT_PERCENT) {
        add_amount(line, "", UNIT_BYTES_PER_SECOND, outer, "/s");
    }
}

// Returns the link to name, or NULL.
static const Reading *set_network_utilization(UseLine *line, const Sample *sample)
{
    const Reading *link = alarming_device(line, sample, &net_name);
    if (link != NULL) {
        set_utilization(line, link,
                        reading_knows(link, &net_busy_pct) ? &net_busy_pct : &net_bytes_per_s);
        return link;
    }
    const Reading *system = sample_only(sample, &system_table);
    link = busiest(sample, &net_busy_pct);
    set_utilization(line, system,
                    link != NULL ? &system_busiest_link_pct : &system_net_bytes_per_s);
    if (link == NULL) {
        // The total may span several links; one is named only where it carries all of it.
        link = busiest(sample, &net_bytes_per_s);
        link = reading_number(link, &net_bytes_per_s) == line->utilization ? link : NULL;
    }
    return link;
}

static void describe_network(UseLine *line, const Sample *sample)
{
    const Reading *system = sample_only(sample, &system_table);
    name_device(line, reading_text(set_network_utilization(line, sample), &net_name));
    add_traffic(line, sample);
    add_clause(line->saturation, "", UNIT_PER_SECOND,
               reading_number(system, &system_net_drops_per_s), " drops/s");
    const double resent = sample_number(sample, &tcp_retransmits_per_s);
    if (resent > 0) {
        add_clause(line->saturation, "", UNIT_PER_SECOND, resent, " resent/s");
    }
    const double errors = reading_number(system, &system_net_errors_per_s);
    set_errors(line, UNIT_PER_SECOND, errors, errors > 0 ? "/s" : "");
}

static void describe_interrupts(UseLine *line, const Sample *sample)
{
    set_utilization(line, sample_only(sample, &system_table), &system_busiest_interrupt_pct);
    name_cpu(line, busiest(sample, &cpu_interrupt_pct));
    add_device(line);
    add_amount(line, "", UNIT_PER_SECOND, sample_number(sample, &system_interrupts_per_s),
               "/s in all");
    const double overruns = sample_number(sample, &system_squeezes_per_s);
    if (overruns == 0) {
        add_words(line->saturation, "keeping up");
    } else {
        add_clause(line->saturation, "fell behind ", UNIT_PER_SECOND, overruns, "/s");
    }
}

static void describe_gpu(UseLine *line, const Sample *sample)
{
    const Reading *gpu = alarming_device(line, sample, &gpu_name);
    gpu = gpu != NULL ? gpu : busiest(sample, &gpu_busy_pct);
    set_utilization(line, gpu, &gpu_busy_pct);
    name_device(line, reading_text(gpu, &gpu_name));
    add_device(line);
    add_part_of_whole(line, reading_number(gpu, &gpu_memory_used_bytes),
                      reading_number(gpu, &gpu_memory_total_bytes));
    add_clause(line->saturation, "memory ", UNIT_PERCENT, reading_number(gpu, &gpu_memory_pct), "");
    const uint64_t throttle = gpu != NULL ? row_number(gpu->now, GPU_THROTTLE) : GPU_THROTTLE_NONE;
    if (reading_number(gpu, &gpu_asleep) > 0) {
        add_words(line->saturation, "asleep");
    } else if (throttle > GPU_THROTTLE_NONE) {
        add_words(line->saturation, throttle == GPU_THROTTLE_POWER_CAP ? "power cap" : "throttled");
    }
    set_errors(line, UNIT_COUNT, sample_peak(sample, &gpu_errors), "");
}

static const struct {
    const char *name;
    void (*describe)(UseLine *line, const Sample *sample);
    const char *finding_prefixes[4];
} resources[RESOURCE_COUNT] = {
    [RESOURCE_CPU] = {"CPU", describe_cpu, {"cpu."}},
    [RESOURCE_MEMORY] = {"Memory", describe_memory, {"memory."}},
    [RESOURCE_DISK] = {"Disk", describe_disk, {"disk."}},
    [RESOURCE_SPACE] = {"Space", describe_space, {"fs."}},
    [RESOURCE_NETWORK] = {"Network", describe_network, {"net.", "tcp.", "udp."}},
    [RESOURCE_INTERRUPTS] = {"Interrupts", describe_interrupts, {"irq."}},
    [RESOURCE_GPU] = {"GPU", describe_gpu, {"gpu."}},
};

static const Reading *alarm_about(const Sample *sample, const char *const prefixes[])
{
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = &findings->items[index];
        const char *id = reading_text(finding, &finding_id);
        for (const char *const *prefix = prefixes; id != NULL && *prefix != NULL; prefix++) {
            if (span_starts_with(span_of(id), *prefix) &&
                row_signed(finding->now, FINDING_SEVERITY) > SEVERITY_NOTE) {
                return finding;
            }
        }
    }
    return NULL;
}

bool has_resource(const Sample *sample, Resource resource)
{
    if (resource == RESOURCE_SPACE) {
        return has_writable_filesystem(sample);
    }
    return resource != RESOURCE_GPU || sample_table(sample, &gpu_table)->count > 0;
}

UseLine use_line(const Sample *sample, Resource resource)
{
    UseLine line = {
        .name = resources[resource].name,
        .alarm = alarm_about(sample, resources[resource].finding_prefixes),
    };
    resources[resource].describe(&line, sample);
    if (line.saturation[0] == '\0') {
        line.saturation[0] = '-';
    }
    if (line.errors[0] == '\0') {
        line.errors[0] = '-';
    }
    return line;
}

void use_summary_want(Wants *wants)
{
    static const TableType *const tables[] = {
        &system_table, &cpu_table,     &memory_table, &disk_table,       &net_table,
        &tcp_table,    &softnet_table, &gpu_table,    &filesystem_table,
    };
    for (size_t index = 0; index < LENGTH_OF(tables); index++) {
        wants_add_table(wants, tables[index]);
    }
}

TableSet use_summary_gaps(const Sample *sample)
{
    TableSet tables = 0;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const UseLine line = use_line(sample, resource);
        if (has_resource(sample, resource) && isnan(line.utilization)) {
            tables |=
                table_bit(line.field->over != NULL ? line.field->over->table : line.field->table);
        }
    }
    return tables;
}

const char *unreadable_resource(const Sample *sample)
{
    if (isnan(sample_number(sample, &system_busy_pct))) {
        return "CPU";
    }
    return isnan(sample_number(sample, &memory_used_pct)) ? "memory" : NULL;
}
