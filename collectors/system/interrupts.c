// /proc/interrupts and /proc/softirqs.
//
// Their cells wrap at 2^32 one by one, and a CPU's column leaves and returns with all its counts,
// so no sum of them is a counter. This collector therefore keeps the cells, and stores counters of
// its own that rise as the cells do. Only cells that fire get a row.
#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/system/interrupt_text.h"
#include "tables/irq.h"

#include <stdlib.h>

// A source's number is its kind, then its own number or the start of its label, then which of the
// rows with that label it is: powerpc has two called LOC.
enum { KIND_SHIFT = 62, LABEL_LETTERS = 8, NAMESAKE_BITS = 6 };

static const int64_t affinity_nanoseconds = 10 * NANOSECONDS_PER_SECOND;
static const uint32_t no_column = UINT32_MAX;

typedef struct Source {
    Row *row; // shared with snapshots: write through row_edit
    ARRAY_OF(uint32_t) counts;
    uint64_t description_hash;
    int64_t affinity_read_nanoseconds;
    uint64_t seen_in_round;
} Source;

typedef struct InterruptFile {
    const char *path;
    bool is_soft;
    KeyMap sources;
    CpuNumbers cpus;
    CpuNumbers earlier_cpus;
    ARRAY_OF(uint32_t) earlier_columns; // where each CPU stood in the previous read
    bool has_same_cpus;
} InterruptFile;

typedef struct Interrupts {
    InterruptFile hard;
    InterruptFile soft;
    uint64_t round;
    ARRAY_OF(uint32_t) counts;         // of the line in hand
    ARRAY_OF(Source *) due_affinities; // read after the listing, whose text they would replace
} Interrupts;

static void *open_interrupts(void)
{
    Interrupts *interrupts = NEW(Interrupts);
    interrupts->hard.path = "proc/interrupts";
    interrupts->soft = (InterruptFile){.path = "proc/softirqs", .is_soft = true};
    return interrupts;
}

static void free_source(void *value)
{
    Source *source = value;
    row_release(source->row);
    free(source->counts.items);
    free(source);
}

static void free_listing(InterruptFile *listing)
{
    key_map_free(&listing->sources, free_source);
    free(listing->cpus.items);
    free(listing->earlier_cpus.items);
    free(listing->earlier_columns.items);
}

static void close_interrupts(void *state)
{
    Interrupts *interrupts = state;
    free_listing(&interrupts->hard);
    free_listing(&interrupts->soft);
    free(interrupts->counts.items);
    free(interrupts->due_affinities.items);
    free(interrupts);
}

static void read_header(InterruptFile *listing, Span line)
{
    const CpuNumbers earlier = listing->cpus;
    listing->cpus = listing->earlier_cpus;
    listing->earlier_cpus = earlier;
    interrupt_header_read(line, &listing->cpus);

    listing->earlier_columns.count = 0;
    listing->has_same_cpus = listing->cpus.count == earlier.count;
    uint32_t next = 0;
    for (size_t column = 0; column < listing->cpus.count; column++) {
        const uint32_t cpu = listing->cpus.items[column];
        while (next < earlier.count && earlier.items[next] < cpu) {
            next++;
        }
        const bool was_there = next < earlier.count && earlier.items[next] == cpu;
        ARRAY_PUSH(&listing->earlier_columns, was_there ? next : no_column);
        listing->has_same_cpus &= was_there;
    }
}

static Key first_key(const InterruptFile *listing, Span label)
{
    Span digits = label;
    uint64_t place = 0;
    IrqKind kind = IRQ_KIND_DEVICE;
    if (listing->is_soft || !span_take_unsigned(&digits, &place) || place > UINT32_MAX) {
        kind = listing->is_soft ? IRQ_KIND_SOFT : IRQ_KIND_SYSTEM;
        place = 0;
        for (size_t index = 0; index < LABEL_LETTERS; index++) {
            place = place << 7 | (index < label.length ? (uint64_t)label.bytes[index] & 0x7f : 0);
        }
    }
    return (Key){(uint64_t)kind << KIND_SHIFT | place << NAMESAKE_BITS};
}

// NULL once too many rows have had this label.
static Source *source_for(InterruptFile *listing, Span label, uint64_t round)
{
    Key key = first_key(listing, label);
    for (unsigned namesakes = 0; namesakes < 1U << NAMESAKE_BITS; namesakes++, key.major++) {
        Source *source = key_map_get(&listing->sources, key);
        if (source == NULL) {
            source = NEW(Source);
            source->row = row_new(&irq_table, key);
            row_set_text(source->row, IRQ_NAME, label);
            row_set(source->row, IRQ_KIND, key.major >> KIND_SHIFT);
            key_map_put(&listing->sources, key, source);
        }
        if (source->seen_in_round != round) {
            source->seen_in_round = round;
            return source;
        }
    }
    return NULL;
}

static void describe(Source *source, Span description)
{
    const uint64_t hash = span_hash(description);
    if (hash == source->description_hash) {
        return;
    }
    source->description_hash = hash;
    Row *row = row_edit(&source->row);
    const bool is_device = row_number(row, IRQ_KIND) == IRQ_KIND_DEVICE;
    const Span devices = is_device ? interrupt_take_devices(&description) : description;
    row_forget(row, IRQ_DEVICE);
    if (devices.length > 0) {
        row_set_text(row, IRQ_DEVICE, devices);
    }
    Buffer controller = {};
    for (Span word; is_device && span_take_word(&description, &word);) {
        buffer_append_string(&controller, controller.length > 0 ? " " : "");
        buffer_append(&controller, word.bytes, word.length);
    }
    row_set_string(row, IRQ_CONTROLLER, controller.length > 0 ? buffer_string(&controller) : NULL);
    buffer_free(&controller);
}

static void add_to_cell(Draft *draft, const Row *source, uint32_t cpu, uint32_t rise)
{
    Row *cell = draft_row(draft, &irq_cpu_table, (Key){source->key.major, cpu});
    if (!row_knows(cell, IRQ_CPU_NAME)) {
        row_set_string(cell, IRQ_CPU_NAME, row_text(source, IRQ_NAME));
        row_set(cell, IRQ_CPU_NUMBER, cpu);
    }
    row_add(cell, IRQ_CPU_COUNT, rise);
}

// Adds what each cell gained. Where one fell by more than a wrap explains, the interrupt was freed
// and its number used again: the counter then falls too, which leaves the interval without a rate.
static void add_rises(Source *source, const InterruptFile *listing, const uint32_t counts[],
                      size_t count, Draft *draft)
{
    const bool is_per_cpu = count == listing->cpus.count;
    uint64_t total = row_number(source->row, IRQ_COUNT);
    bool was_remade = false;
    for (size_t column = 0; column < count; column++) {
        const size_t earlier = is_per_cpu ? listing->earlier_columns.items[column] : column;
        const uint32_t rise =
            earlier < source->counts.count ? counts[column] - source->counts.items[earlier] : 0;
        if (rise > INT32_MAX) {
            was_remade = true;
        } else if (rise > 0) {
            total += rise;
            if (is_per_cpu) {
                add_to_cell(draft, source->row, listing->cpus.items[column], rise);
            }
        }
    }
    row_set(row_edit(&source->row), IRQ_COUNT, was_remade ? 1 : total);
}

// Returns whether anything changed.
static bool update_counts(Source *source, const InterruptFile *listing, const uint32_t counts[],
                          size_t count, Draft *draft)
{
    const size_t bytes = count * sizeof counts[0];
    if (source->counts.count == 0) {
        // Above what a remade source falls to, even if it never fired meanwhile.
        row_set(row_edit(&source->row), IRQ_COUNT, 2);
    } else if (listing->has_same_cpus && count == source->counts.count &&
               memcmp(counts, source->counts.items, bytes) == 0) {
        return false;
    } else {
        add_rises(source, listing, counts, count, draft);
    }
    ARRAY_RESERVE(&source->counts, count);
    memcpy(source->counts.items, counts, bytes);
    source->counts.count = count;
    return true;
}

static bool is_affinity_due(const Source *source, const Collection *collection)
{
    const int64_t age = collection->moment->uptime_nanoseconds - source->affinity_read_nanoseconds;
    return row_number(source->row, IRQ_KIND) == IRQ_KIND_DEVICE &&
           (!collection->is_live || source->affinity_read_nanoseconds == 0 ||
            age >= affinity_nanoseconds);
}

static void read_sources(Interrupts *interrupts, InterruptFile *listing, Span text,
                         const Collection *collection)
{
    ARRAY_RESERVE(&interrupts->counts, listing->cpus.count);
    uint32_t *counts = interrupts->counts.items;
    for (Span line, label; span_take_line(&text, &line);) {
        if (!interrupt_take_label(&line, &label) || interrupt_is_total(label, text)) {
            continue;
        }
        const size_t count = interrupt_take_counts(&line, counts, listing->cpus.count);
        Source *source = count > 0 ? source_for(listing, label, interrupts->round) : NULL;
        if (source == NULL) {
            continue;
        }
        describe(source, span_trim(line));
        if (update_counts(source, listing, counts, count, collection->draft) &&
            is_affinity_due(source, collection)) {
            ARRAY_PUSH(&interrupts->due_affinities, source);
        }
    }
}

static void read_affinities(Interrupts *interrupts, const Collection *collection)
{
    for (size_t index = 0; index < interrupts->due_affinities.count; index++) {
        Source *source = interrupts->due_affinities.items[index];
        source->affinity_read_nanoseconds = collection->moment->uptime_nanoseconds;
        kernel_read_cell(collection->files, row_edit(&source->row), IRQ_AFFINITY,
                         "proc/irq/%u/smp_affinity_list",
                         (unsigned)(source->row->key.major >> NAMESAKE_BITS));
    }
    interrupts->due_affinities.count = 0;
}

static void remove_cells(const Collection *collection, Key source)
{
    const Table *cells = snapshot_table(collection->previous, &irq_cpu_table);
    for (size_t index = table_lower_bound(cells, source);
         index < table_count(cells) && cells->rows.items[index]->key.major == source.major;
         index++) {
        draft_amend(collection->draft, &irq_cpu_table);
        draft_remove(collection->draft, &irq_cpu_table, cells->rows.items[index]->key);
    }
}

// Hands over the sources that were listed, and forgets the rest.
static void publish(InterruptFile *listing, uint64_t round, const Collection *collection)
{
    KeyMapSweep sweep = {&listing->sources};
    for (const Source *source; (source = key_map_sweep_next(&sweep)) != NULL;) {
        if (source->seen_in_round == round) {
            draft_put(collection->draft, source->row);
        } else {
            remove_cells(collection, source->row->key);
            free_source(key_map_sweep_remove(&sweep));
        }
    }
}

static void read_listing(Interrupts *interrupts, InterruptFile *listing, Collection *collection)
{
    Span text;
    Span header;
    if (collection_read(collection, listing->path, &text) && span_take_line(&text, &header)) {
        draft_begin(collection->draft, &irq_table);
        draft_amend(collection->draft, &irq_cpu_table);
        read_header(listing, header);
        read_sources(interrupts, listing, text, collection);
        read_affinities(interrupts, collection);
    }
    publish(listing, interrupts->round, collection);
}

static void collect(void *state, Collection *collection)
{
    Interrupts *interrupts = state;
    interrupts->round++;
    read_listing(interrupts, &interrupts->hard, collection);
    read_listing(interrupts, &interrupts->soft, collection);
}

const Collector interrupts_collector = {
    .name = "interrupts",
    .tables = {&irq_table, &irq_cpu_table},
    .owns_tables = true,
    .open = open_interrupts,
    .collect = collect,
    .close = close_interrupts,
};
