#include "ui/tui/frame/frame.h"

#include "ui/tui/frame/footer.h"
#include "ui/tui/frame/header.h"

static void draw_views(Dashboard *dashboard, Area body)
{
    size_t shown = dashboard->overlay_count;
    while (shown > 0 && dashboard->overlays[shown - 1]->placement != PLACE_BODY) {
        shown--;
    }
    View *lowest = shown > 0 ? dashboard->overlays[shown - 1] : &dashboard->pane->view;
    lowest->draw(lowest, dashboard, body);
    for (size_t index = shown; index < dashboard->overlay_count; index++) {
        View *view = dashboard->overlays[index];
        if (view->placement == PLACE_ABOVE) {
            view->draw(view, dashboard, body);
        }
    }
}

void frame_draw(Dashboard *dashboard)
{
    // What other screens show is always collected, so that their graphs have a past.
    dashboard->wants = (Wants){.tables = usual_tables()};
    dashboard->scroll = NULL;
    dashboard->list = NULL;
    dashboard->hint = NULL;
    dashboard->footer_hint = (DrawnHint){0};

    Feed *feed = dashboard->feed;
    Area area = terminal_begin_frame();
    take_left(&area, 1);
    take_right(&area, 1);
    draw_header(take_line(&area), feed);
    const Area footer = take_bottom(&area, area.height > 1 ? 1 : 0);
    draw_verdict(take_top(&area, area.height > 12 ? 2 : 1), feed->sample);
    if (feed->draw_timeline != NULL) {
        feed->draw_timeline(feed, &area);
    }
    draw_views(dashboard, area);

    View *top = dashboard_top_view(dashboard);
    if (top->placement == PLACE_FOOTER) {
        top->draw(top, dashboard, footer);
    } else {
        draw_footer(footer, dashboard);
    }
}
