#include "collectors/probes/stacks/line_tally.h"

#include <stdlib.h>

typedef struct WeighedLine {
    uint32_t line;
    uint64_t weight;
} WeighedLine;

void line_tally_free(LineTally *tally)
{
    key_map_free(&tally->weights, free);
    key_map_free(&tally->leaders, NULL);
}

void line_tally_add(LineTally *tally, Key thing, uint32_t line, uint64_t weight)
{
    if (line == 0) {
        return;
    }
    WeighedLine *weighed =
        key_map_get_or_add(&tally->weights, (Key){key_hash(thing), line}, sizeof *weighed);
    *weighed = (WeighedLine){line, weighed->weight + weight};
    const WeighedLine *leader = key_map_get(&tally->leaders, thing);
    if (leader == NULL || leader->weight < weighed->weight) {
        key_map_put(&tally->leaders, thing, weighed);
    }
}

uint32_t line_tally_heaviest(const LineTally *tally, Key thing)
{
    const WeighedLine *leader = key_map_get(&tally->leaders, thing);
    return leader != NULL ? leader->line : 0;
}
