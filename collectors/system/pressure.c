// /proc/pressure. The whole machine's "full" line for CPUs is always 0, and the irq file needs
// CONFIG_IRQ_TIME_ACCOUNTING.
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/pressure_text.h"
#include "tables/memory.h"
#include "tables/system.h"

static void read_system(Collection *collection)
{
    Row *system = draft_only_row(collection->draft, &system_table);
    Span text;
    if (collection_read_piece(collection, "proc/pressure/cpu", &text)) {
        read_stall_total(system, SYSTEM_CPU_STALL, text, "some");
    }
    if (collection_read_piece(collection, "proc/pressure/io", &text)) {
        read_stall_total(system, SYSTEM_IO_STALL, text, "some");
        read_stall_total(system, SYSTEM_IO_FULL_STALL, text, "full");
    }
    if (kernel_read_kept_piece(collection->files, "proc/pressure/irq", &text)) {
        read_stall_total(system, SYSTEM_IRQ_STALL, text, "full");
    }
}

static void read_memory(Collection *collection)
{
    Row *memory = draft_only_row(collection->draft, &memory_table);
    Span text;
    if (collection_read_piece(collection, "proc/pressure/memory", &text)) {
        read_stall_total(memory, MEMORY_STALL, text, "some");
        read_stall_total(memory, MEMORY_FULL_STALL, text, "full");
    }
}

static void collect(void *, Collection *collection)
{
    if (wants_table(collection->wants, &system_table)) {
        read_system(collection);
    }
    if (wants_table(collection->wants, &memory_table)) {
        read_memory(collection);
    }
    if (collection->status.state == COLLECTOR_UNAVAILABLE) {
        collection_advise(collection, "boot with psi=1, on a kernel that has CONFIG_PSI");
    }
}

const Collector pressure_collector = {
    .name = "pressure",
    .tables = {&system_table, &memory_table},
    .collect = collect,
};
