// The settings file: what the dashboard starts with, the thresholds of the findings, and what
// check ignores and tests.
#pragma once

#include "diagnose/thresholds.h"
#include "ui/options/option.h"
#include "ui/tui/terminal/theme.h"
#include "ui/views/columns.h"

enum { MAX_SCREENS = 16 };

typedef struct ScreenSettings {
    ColumnChoice columns;
    Order order; // no field for the screen's own
} ScreenSettings;

// The values of a key that may be repeated.
typedef ARRAY_OF(char *) SettingLines;

typedef struct CheckSettings {
    SettingLines ignores;
    SettingLines warnings;
    SettingLines criticals;
    bool is_incomplete; // a line that was meant for it is bad, or stands elsewhere
} CheckSettings;

typedef struct Settings {
    const Theme *theme;
    double interval_seconds;
    const Screen *screen;
    bool uses_mouse;
    bool shows_threads;
    bool hides_idle_tasks;
    bool hides_kernel_threads;
    bool shows_command_line;
    bool shows_tree;
    ScreenSettings screens[MAX_SCREENS]; // as in all_screens
    Thresholds thresholds;
    CheckSettings check;
} Settings;

// One line each: "PATH:LINE: what is wrong".
typedef ARRAY_OF(char *) Problems;

typedef enum SettingsUse {
    SETTINGS_FOR_DASHBOARD,
    SETTINGS_FOR_REPORT, // only the thresholds
    SETTINGS_FOR_CHECK,  // those, and its own section
} SettingsUse;

extern const OptionGroup settings_options; // --settings

// NULL without a home. The caller frees it.
char *settings_path(void);

// The defaults, changed by every good line. False only if a file that --settings names cannot be
// read. The thresholds take effect in monitors that are opened from now on.
bool settings_load(Settings *settings, SettingsUse use, Problems *problems, Error *error);
void settings_free(Settings *settings);
// The same for a command that needs only the thresholds. It complains of the problems.
bool settings_load_thresholds(Error *error);
// The same, and adds the ignores and conditions. A bad line among those is a failure, since an
// alert would be lost with it.
bool settings_load_for_check(Alerting *alerting, Error *error);
// Complains of each, and frees them.
void problems_report(Problems *problems);

// Writes what differs from the file, and leaves all its other lines alone.
bool settings_save(const Settings *settings, Error *error);
// Every setting, with its help, as a file would hold it.
void settings_append(Buffer *out, const Settings *settings);
