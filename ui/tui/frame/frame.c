#include "ui/tui/frame/frame.h"

#include "ui/tui/frame/footer.h"
#include "ui/tui/frame/header.h"
#include "ui/tui/frame/verdict.h"
#include "ui/tui/widgets/figures.h"

enum { LINES_FOR_LONG_VERDICT = 13 };

static View *view_of_body(Dashboard *dashboard)
{
    for (size_t index = dashboard->overlay_count; index-- > 0;) {
        if (dashboard->overlays[index]->placement == PLACE_BODY) {
            return dashboard->overlays[index];
        }
    }
    return &dashboard->pane->view;
}

void frame_draw(Dashboard *dashboard)
{
    // What other screens show is always collected, so that their graphs have a past.
    dashboard->wants = (Wants){.tables = usual_tables()};
    dashboard->scroll = NULL;
    dashboard->list = NULL;
    dashboard->hint = NULL;
    dashboard->footer_hint = (DrawnHint){};

    Feed *feed = dashboard->feed;
    Area area = terminal_begin_frame();
    dashboard->wants.charted_samples = widest_graph_columns(area.width);
    take_left(&area, 1);
    take_right(&area, 1);
    draw_header(take_line(&area), feed);
    const Area footer = take_bottom(&area, area.height > 1 ? 1 : 0);
    draw_verdict(take_top(&area, area.height >= LINES_FOR_LONG_VERDICT ? 2 : 1), feed->sample);
    if (feed->draw_timeline != NULL) {
        feed->draw_timeline(feed, &area);
    }
    View *body = view_of_body(dashboard);
    body->draw(body, dashboard, area);

    View *top = dashboard_top_view(dashboard);
    if (top->placement == PLACE_FOOTER) {
        top->draw(top, dashboard, footer);
    } else {
        draw_footer(footer, dashboard);
    }
}
