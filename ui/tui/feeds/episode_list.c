#include "ui/tui/feeds/episode_list.h"

#include "diagnose/episodes.h"
#include "model/format.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/rule.h"
#include "ui/views/digest.h"

#include <stdlib.h>

enum { DETAIL_LINES = 4, ROOMY_COLUMNS = 100 };

typedef struct EpisodeView {
    View view;
    LiveFeed *live;
    List list;
    Area detail;
} EpisodeView;

static bool is_recording(const LiveFeed *live)
{
    return live->present == NULL;
}

// The first one, until one is selected. NULL where there is none.
static const Reading *chosen_episode(const EpisodeView *view)
{
    const Reading *selected = list_cursor_row(&view->list);
    const RowList *rows = &view->list.selection.rows;
    return selected != NULL || rows->count == 0 ? selected : rows->items[0];
}

static void draw_sign(const void *, Area cell, const ListRow *row)
{
    if (row != NULL) {
        put_severity(&cell, row->reading);
    }
}

// A recording is read from its start, so there new rows come last and move no others.
static void prepare_list(List *list, const LiveFeed *live, int width)
{
    static const ShownField columns[] = {
        {&finding_started},
        {&finding_lasted_seconds, 1},
        {&finding_id, 1},
        {&finding_summary},
    };
    list->fields.count = 0;
    shown_add(&list->fields, columns, LENGTH_OF(columns));
    if (width < ROOMY_COLUMNS) {
        shown_remove(&list->fields, &finding_id);
    }
    list->query = (Query){&finding_table, {&finding_started, .ascending = is_recording(live)}};
    list->picture = (Picture){1, .draw = draw_sign};
    list->is_under_rule = true;
    list->when_empty = episode_scan_is_behind(live->episodes) ? "None so far."
                       : is_recording(live) ? "Nothing was found to be wrong in this recording."
                                            : "Nothing was found to be wrong in the recent past.";
}

static void update(View *base, Plan *plan, Area area)
{
    EpisodeView *view = (EpisodeView *)base;
    const EpisodeScan *scan = view->live->episodes;
    List *list = &view->list;
    take_line(&area);
    const int room = area.height - (area.height > 2 * DETAIL_LINES ? DETAIL_LINES : 0);
    prepare_list(list, view->live, area.width);
    const int lines = list_lines_needed(list, episode_scan_result(scan), room);
    list_update(list, take_top(&area, lines), episode_scan_result(scan), &(Wants){});
    take_top(&area, area.height > DETAIL_LINES);
    view->detail = area;
    if (is_recording(view->live) || !episode_scan_is_behind(scan)) {
        list_ensure_selection(list);
    }
    plan_give_keys(plan, list);
    plan->hint = "Enter go there  / search  F6 sort  Escape back";
}

static void draw_heading(Area line, const EpisodeView *view)
{
    const EpisodeScan *scan = view->live->episodes;
    Area rule = draw_rule(line);
    put_rule_title(&rule, STYLE_STRONG, "Episodes");
    put_rule_remark(&rule, list_position(&view->list).text);
    if (episode_scan_is_behind(scan)) {
        char *progress =
            format_string("reading, %.0f%%", floor(100 * known_or_zero(episode_scan_share(scan))));
        put_rule_title(&rule, STYLE_ACCENT, progress);
        free(progress);
    }
}

static void draw_detail(Area area, const Reading *episode)
{
    Buffer times = {};
    append_finding_times(&times, episode);
    Area rule = draw_rule(take_line(&area));
    put_rule_title(&rule, style_of_finding(episode), reading_text(episode, &finding_id));
    put_rule_remark(&rule, buffer_string(&times));
    buffer_free(&times);
    put_finding(&area, episode);
}

static void draw(const View *base, const Scene *, Area area)
{
    const EpisodeView *view = (const EpisodeView *)base;
    draw_heading(take_line(&area), view);
    list_draw(&view->list);
    if (chosen_episode(view) != NULL) {
        draw_detail(view->detail, chosen_episode(view));
    }
}

static void go_to_episode(void *state, const Input *input)
{
    const EpisodeView *view = state;
    const Reading *episode = chosen_episode(view);
    if (episode == NULL) {
        status_say(input->status, STYLE_PLAIN, "There is no episode to go to.");
        return;
    }
    player_go_to_place(live_feed_player(view->live),
                       episode_scan_place(view->live->episodes, episode));
    pane_of_screen(input->views, &checklist_screen)->finding = finding_identity(episode->now);
    views_show_screen(input->views, &checklist_screen);
}

static void go_back(void *state, const Input *input)
{
    overlay_close(input, state);
}

static const Action actions[] = {
    {"go-to-episode", "Enter", "Go to its worst moment", go_to_episode},
    {"episodes-back", "j", "Close the list", go_back},
};

static const ActionGroup action_group = ACTION_GROUP("Episodes", actions);

// Keys must not act on a task that the list hides.
static const Reading *no_task(const View *, const Sample *)
{
    return NULL;
}

// A recording takes long to read again. The ring does not, and moves on meanwhile.
static void close_view(View *base)
{
    EpisodeView *view = (EpisodeView *)base;
    LiveFeed *live = view->live;
    if (--live->episode_lists == 0 && !is_recording(live)) {
        episode_scan_free(live->episodes);
        live->episodes = NULL;
    }
    list_free(&view->list);
    free(view);
}

void episode_list_open(LiveFeed *live, const Input *input)
{
    if (live->episodes == NULL) {
        Replay *bounds = is_recording(live) ? monitor_replay(live->player->monitor) : NULL;
        live->episodes =
            episode_scan_new(bounds != NULL ? replay_store(bounds) : live->ring_view, bounds);
    }
    live->episode_lists++;
    EpisodeView *view = NEW(EpisodeView);
    view->view = (View){PLACE_BODY,
                        update,
                        draw,
                        .actions = &action_group,
                        .close = close_view,
                        .selected_task = no_task};
    view->live = live;
    overlay_open(input, &view->view);
}
