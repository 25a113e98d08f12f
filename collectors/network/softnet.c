// /proc/net/softnet_stat: a line of hexadecimal 32-bit counters for each online CPU, with no
// heading. Before Linux 5.10 a line does not name its CPU, so the cpu table's rows have to.
#include "tables/softnet.h"

#include "collectors/reading/kernel_files.h"
#include "tables/cpu.h"

enum { CPU_PLACE = 12 };

static const struct {
    size_t place;
    ColumnId column;
} places[] = {
    {0, SOFTNET_PACKETS}, {1, SOFTNET_DROPS},        {2, SOFTNET_SQUEEZES},
    {9, SOFTNET_STEERED}, {10, SOFTNET_FLOW_LIMITS}, {11, SOFTNET_BACKLOG},
};

static uint64_t online_cpu(Draft *draft, size_t index)
{
    const Table *cpus = draft_settle(draft, &cpu_table);
    const size_t count = table_count(cpus);
    if (index < count) {
        return cpus->rows.items[index]->key.major;
    }
    return count > 0 ? cpus->rows.items[count - 1]->key.major + 1 + (index - count) : index;
}

// False for a line without numbers.
static bool read_line(Draft *draft, Span line, size_t index)
{
    uint64_t numbers[CPU_PLACE + 1];
    size_t count = 0;
    while (count < LENGTH_OF(numbers) && span_take_hex(&line, &numbers[count])) {
        count++;
    }
    if (count < 3) {
        return false;
    }
    const uint64_t cpu = count > CPU_PLACE ? numbers[CPU_PLACE] : online_cpu(draft, index);
    Row *row = draft_row(draft, &softnet_table, (Key){cpu});
    row_set(row, SOFTNET_CPU, cpu);
    for (size_t each = 0; each < LENGTH_OF(places) && places[each].place < count; each++) {
        row_set(row, places[each].column, numbers[places[each].place]);
    }
    return true;
}

static void collect(void *, Collection *collection)
{
    Span text;
    if (!collection_read(collection, "proc/net/softnet_stat", &text)) {
        return;
    }
    draft_begin(collection->draft, &softnet_table);
    size_t index = 0;
    for (Span line; span_take_line(&text, &line);) {
        index += read_line(collection->draft, line, index);
    }
}

const Collector softnet_collector = {
    .name = "softnet",
    .tables = {&softnet_table},
    .owns_tables = true,
    .collect = collect,
};
