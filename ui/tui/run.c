#include "ui/tui/run.h"

#include "tables/task.h"
#include "ui/options/values.h"
#include "ui/tui/feeds/live.h"
#include "ui/tui/loop.h"
#include "ui/views/rows.h"

#include <unistd.h>

static size_t theme_index;

static const char *theme_choice(size_t index)
{
    return index < all_themes_count ? all_themes[index].name : NULL;
}

static bool option_theme(Options *options, const char *argument, Error *error)
{
    (void)options;
    return parse_choice(span_of(argument), "theme", theme_choice, &theme_index, error);
}

static const Option looks[] = {
    {0,
     "theme",
     {"NAME", .choices = theme_choice, .lists_choices = true},
     "The dashboard's colours.",
     option_theme},
};

const OptionGroup dashboard_options = {"Dashboard", OPTIONS(looks)};

static bool show(Dashboard *dashboard, Error *error)
{
    const int signals = loop_catch_signals();
    if (signals < 0) {
        return fail(error, "cannot wait for signals: %m");
    }
    const bool is_open = terminal_open(error);
    if (is_open) {
        terminal_use_theme(dashboard->theme);
        loop_run(dashboard, signals);
        terminal_close();
    }
    close(signals);
    return is_open;
}

bool dashboard_run_feed(const Options *options, Feed *feed, Error *error)
{
    Dashboard dashboard;
    dashboard_begin(&dashboard, options, feed);
    dashboard.theme = &all_themes[theme_index];
    const bool was_shown = show(&dashboard, error);
    dashboard_end(&dashboard);
    return was_shown;
}

// Until a first frame has said what it needs. Sysroots are read before there is one.
static Wants first_wants(const Options *options)
{
    Wants wants = {.tables = usual_tables()};
    const bool lists_threads = options->screen != NULL && options->screen->lists_threads;
    const bool needs_threads = lists_threads || options->sysroots.count > 0;
    const Query query =
        rows_query(options, needs_threads ? &thread_table : listed_task_table(options), NULL);
    rows_want(options, &query, &wants);
    return wants;
}

bool dashboard_run(const Options *options, Error *error)
{
    MonitorSettings settings = options_monitor_settings(options);
    settings.sampler.starts_quickly = true;
    const Wants wants = first_wants(options);
    Feed *feed = live_feed_open(&settings, &wants, options->count, error);
    return feed != NULL && dashboard_run_feed(options, feed, error);
}
