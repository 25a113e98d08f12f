#include "ui/tui/run.h"

#include "tables/numa.h"
#include "tables/sensor.h"
#include "tables/swap.h"
#include "tables/task.h"
#include "ui/options/values.h"
#include "ui/tui/feeds/live.h"
#include "ui/tui/loop.h"
#include "ui/tui/preferences.h"
#include "ui/tui/responsiveness.h"
#include "ui/tui/terminal/terminal_type.h"
#include "ui/views/rows.h"

#include <unistd.h>

static const Theme *given_theme;

static bool option_theme(Options *, const char *argument, Error *error)
{
    size_t index = 0;
    const bool is_known = parse_choice(span_of(argument), "theme", theme_choice, &index, error);
    given_theme = is_known ? &all_themes[index] : NULL;
    return is_known;
}

static const Option looks[] = {
    {0,
     "theme",
     {"NAME", .choices = theme_choice, .lists_choices = true},
     "The dashboard's colours.",
     option_theme},
    {0, "read-only", .help = "Switch off the keys that signal or change tasks.",
     SETS(is_read_only)},
    {0, "no-mouse", .help = "Leave the mouse to the terminal, for selecting text.",
     SETS(ignores_mouse)},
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
        if (!dashboard->browse.options.ignores_mouse) {
            terminal_use_mouse();
        }
        loop_run(dashboard, signals);
        terminal_close();
    }
    close(signals);
    return is_open;
}

// Until a first frame has said what it needs. Sysroots are read before there is one.
static Wants first_wants(const Options *options)
{
    // Sysroots and pipes can bring many samples before the first frame says how wide it is.
    Wants wants = {.tables = usual_tables(), .charted_samples = MAX_GRAPH_SAMPLES};
    const bool lists_threads = options->screen != NULL && options->screen->lists_threads;
    const bool needs_threads = lists_threads || options->sysroots.count > 0;
    const Query query =
        rows_query(options, needs_threads ? &thread_table : listed_task_table(options), NULL);
    rows_want(options, &query, &wants);
    if (options->sysroots.count > 0) {
        wants.tables |= table_bit(&sensor_table) | table_bit(&numa_table) | table_bit(&swap_table);
    }
    return wants;
}

// The last line has no room for the whole path with which a problem begins.
static const char *without_folders(const char *problem)
{
    const char *slash = problem[0] == '/' ? memrchr(problem, '/', strcspn(problem, ": ")) : NULL;
    return slash != NULL ? slash + 1 : problem;
}

static bool run_with(const Options *options, const Settings *settings, const Problems *problems,
                     Error *error)
{
    if (!terminal_type_load(error)) {
        return false;
    }
    MonitorSettings source = options_monitor_settings(options);
    source.sampler.starts_quickly = true;
    const Wants wants = first_wants(options);
    if (options->replay.path == NULL && options->sysroots.count == 0) {
        responsiveness_begin();
    }
    Feed *feed = live_feed_open(&source, &wants, options->count, error);
    if (feed == NULL) {
        return false;
    }
    Dashboard dashboard;
    dashboard_begin(&dashboard, options, feed);
    screens_take_settings(dashboard.views, settings);
    dashboard.theme = given_theme != NULL ? given_theme : settings->theme;
    dashboard.usual_interval_seconds = options->replay.path != NULL
                                           ? settings->interval_seconds
                                           : options->sampler.interval_seconds;
    if (problems->count > 0) {
        status_say(&dashboard.status, STYLE_WARNING, "%s", without_folders(problems->items[0]));
    }
    const bool was_shown = show(&dashboard, error);
    dashboard_end(&dashboard);
    return was_shown;
}

// The bad lines of the settings are listed at the end, where they stay to be read.
bool dashboard_run(const Options *given, Error *error)
{
    Settings settings;
    Problems problems = {};
    if (!settings_load(&settings, SETTINGS_FOR_DASHBOARD, &problems, error)) {
        return false;
    }
    Options options = *given;
    options_take_settings(&options, &settings);
    const bool was_shown = run_with(&options, &settings, &problems, error);
    settings_free(&settings);
    problems_report(&problems);
    return was_shown;
}
