#include "diagnose/analysis.h"

#include <stdlib.h>

struct Analysis {
    Window *window;
    Wants wants;
};

Analysis *analysis_new(void)
{
    Analysis *analysis = NEW(Analysis);
    analysis->window = window_new();
    analysis->wants.tables = usual_tables();
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (analysis != NULL) {
        window_free(analysis->window);
        free(analysis);
    }
}

const Sample *analysis_feed(Analysis *analysis, const Snapshot *snapshot)
{
    return window_advance(analysis->window, snapshot);
}

const Window *analysis_window(const Analysis *analysis)
{
    return analysis->window;
}

const Wants *analysis_wants(const Analysis *analysis)
{
    return &analysis->wants;
}
