// One page for a whole period. It has no script and fetches nothing, and outside text only ever
// stands in text nodes.
#pragma once

#include "ui/monitor/coverage.h"
#include "ui/report/html/charts.h"
#include "ui/views/digest.h"

typedef struct HtmlPage {
    Digest digest;
    Coverage coverage;
    Charts charts;
    const Table *blind_spots;
    bool awaits_conclusion; // a check's, which takes the place of the digest's findings
} HtmlPage;

// `conclusion` may be NULL. The period must have a sample.
void page_append(Buffer *out, HtmlPage *page, const Sample *conclusion);
