// The network's limits whose use the kernel counts. Only the first namespace has the settings of
// those that hold for the whole machine.
#include "collectors/limits/survey.h"
#include "tables/tcp.h"

#include <stdckdint.h>

// Of "entries allocs destroys ... table_fulls".
enum { TABLE_FULLS_WORD = 12 };
// Of "minimum pressure maximum". TCP suffers from the second on, and UDP only at the third.
enum { PRESSURE_WORD = 1, MAXIMUM_WORD = 2 };

static const Row *counters_of(const Collection *collection)
{
    return draft_peek(collection->draft, &tcp_table, (Key){});
}

static Row *add_buffers(Survey *survey, LimitId id, ColumnId used_pages, const char *setting,
                        size_t word)
{
    const Row *counters = counters_of(survey->collection);
    const uint64_t page_bytes = survey->collection->moment->page_bytes;
    uint64_t most = 0;
    if (!row_knows(counters, used_pages) ||
        ckd_mul(&most, survey_setting(survey, setting, word), page_bytes)) {
        return NULL;
    }
    return survey_add(survey, id, row_number(counters, used_pages) * page_bytes, most);
}

static Row *add_count(Survey *survey, LimitId id, const Row *counters, ColumnId used,
                      const char *setting)
{
    return survey_add(survey, id, cell_or_no_limit(counters, used),
                      survey_setting(survey, setting, 0));
}

// The kernel's counters have other causes too, such as a cgroup's memory limit.
static void count_refusals(const Row *counters, Row *limit, ColumnId counter)
{
    if (is_half_used(row_number(limit, LIMIT_USED), row_number(limit, LIMIT_MOST)) &&
        row_knows(counters, counter)) {
        row_set(limit, LIMIT_REFUSED, row_number(counters, counter));
    }
}

// In hexadecimal, a line for each CPU. Each repeats the number of entries.
static void read_neighbours(Survey *survey, LimitId id, const char *table, const char *setting)
{
    const uint64_t most = survey_setting(survey, setting, 0);
    Span text;
    Span line;
    if (most == NO_LIMIT || !kernel_read(survey->files, &text, "proc/net/stat/%s", table) ||
        !span_take_line(&text, &line)) {
        return;
    }
    uint64_t entries = NO_LIMIT;
    uint64_t refusals = 0;
    while (span_take_line(&text, &line)) {
        uint64_t number = 0;
        for (size_t place = 0; span_take_hex(&line, &number); place++) {
            entries = place == 0 ? number : entries;
            refusals += place == TABLE_FULLS_WORD ? number : 0;
        }
    }
    Row *row = survey_add(survey, id, entries, most);
    if (row != NULL) {
        row_set(row, LIMIT_REFUSED, refusals);
    }
}

static void read_time_waits(Survey *survey, const Row *counters)
{
    count_refusals(
        counters,
        add_count(survey, MOST_TIME_WAITS, counters, TCP_TIME_WAITS, "net/ipv4/tcp_max_tw_buckets"),
        TCP_TIME_WAITS_SKIPPED);
}

static bool has_time_waits(const Survey *, const Row *counters)
{
    return row_number(counters, TCP_TIME_WAITS) > 0;
}

static void read_network(void *, Survey *survey)
{
    const Row *counters = counters_of(survey->collection);
    count_refusals(
        counters,
        add_buffers(survey, MOST_TCP_MEMORY, TCP_MEMORY, "net/ipv4/tcp_mem", PRESSURE_WORD),
        TCP_MEMORY_ABORTS);
    count_refusals(
        counters,
        add_buffers(survey, MOST_UDP_MEMORY, TCP_UDP_MEMORY, "net/ipv4/udp_mem", MAXIMUM_WORD),
        TCP_UDP_MEMORY_DROPS);
    count_refusals(
        counters,
        add_count(survey, MOST_ORPHANS, counters, TCP_ORPHANS, "net/ipv4/tcp_max_orphans"),
        TCP_MEMORY_ABORTS);
    survey_networks(survey, read_time_waits, has_time_waits);
    read_neighbours(survey, MOST_IPV4_NEIGHBOURS, "arp_cache", "net/ipv4/neigh/default/gc_thresh3");
    read_neighbours(survey, MOST_IPV6_NEIGHBOURS, "ndisc_cache",
                    "net/ipv6/neigh/default/gc_thresh3");
}

static uint64_t pages_and_orphans(const Collection *collection)
{
    const Row *counters = counters_of(collection);
    return row_number(counters, TCP_MEMORY) + row_number(counters, TCP_UDP_MEMORY) +
           row_number(counters, TCP_ORPHANS);
}

const LimitSource network_limits = {read_network, pages_and_orphans, .microseconds_per_s = 5,
                                    .longest_rest_seconds = 20};
