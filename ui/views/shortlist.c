#include "ui/views/shortlist.h"

#include "tables/finding.h"

static constexpr size_t LISTED_OF_ONE_KIND = 8;

bool shortlist_takes(Shortlist *shortlist, const Reading *finding)
{
    const Kind kind = kind_with_id(row_text(finding->now, FINDING_ID));
    return ++shortlist->offered[kind] <= LISTED_OF_ONE_KIND;
}

void shortlist_append_rest(Buffer *out, const Shortlist *shortlist)
{
    const size_t start = out->length;
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        if (shortlist->offered[kind] > LISTED_OF_ONE_KIND) {
            buffer_printf(out, "%s%zu more of %s", out->length > start ? ", " : "",
                          shortlist->offered[kind] - LISTED_OF_ONE_KIND, finding_kinds[kind].id);
        }
    }
    if (out->length > start) {
        buffer_append_string(out, ", none graver than those above. --format json lists all.");
    }
}
