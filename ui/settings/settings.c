#include "ui/settings/settings.h"

#include "ui/console/complain.h"
#include "ui/options/values.h"
#include "ui/settings/ini_file.h"
#include "ui/settings/keys.h"
#include "ui/views/screens.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_PROBLEMS = 100 // after which the file is taken to be something else
};

static const char *named_path;

static bool option_settings(Options *, const char *argument, Error *error)
{
    named_path = argument;
    return *argument != '\0' || fail(error, "no file is given");
}

// clang-format off
static const Option settings_file[] = {
    {0, "settings", {"FILE", ARGUMENT_FILE},
     "Use this file in place of $XDG_CONFIG_HOME/usetop/usetop.ini; /dev/null for none.",
     option_settings},
};
// clang-format on

const OptionGroup settings_options = {"Settings", OPTIONS(settings_file)};

char *settings_path(void)
{
    const char *folder = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (named_path != NULL) {
        return copy_string(named_path);
    }
    if (folder != NULL && folder[0] == '/') {
        return format_string("%s/usetop/usetop.ini", folder);
    }
    return home != NULL && home[0] != '\0' ? format_string("%s/.config/usetop/usetop.ini", home)
                                           : NULL;
}

static Settings default_settings(void)
{
    return (Settings){all_themes, options_default().sampler.interval_seconds, all_screens[0],
                      .uses_mouse = true, .thresholds = default_thresholds};
}

static bool has_section(const SettingKeys *keys, const char *section, Error *error)
{
    Nearest nearest = nearest_to(span_of(section));
    for (size_t index = 0; index < keys->count; index++) {
        if (strcmp(keys->items[index].section, section) == 0) {
            return true;
        }
        nearest_offer(&nearest, keys->items[index].section, "%s", keys->items[index].section);
    }
    return fail_unknown(error, "section", span_of(section), &nearest);
}

static const SettingKey *find_key(const SettingKeys *keys, const char *section, const char *name,
                                  Error *error)
{
    const SettingKey *elsewhere = NULL;
    Nearest nearest = nearest_to(span_of(name));
    for (const SettingKey *key = keys->items; key < keys->items + keys->count; key++) {
        const bool is_named = strcmp(key->name, name) == 0;
        if (strcmp(key->section, section) != 0) {
            elsewhere = is_named && elsewhere == NULL ? key : elsewhere;
        } else if (is_named) {
            return key;
        } else {
            nearest_offer(&nearest, key->name, "%s", key->name);
        }
    }
    if (elsewhere != NULL) {
        fail(error, "'%s' belongs under a heading such as [%s]", name, elsewhere->section);
    } else {
        fail_unknown(error, "setting", span_of(name), &nearest);
    }
    return NULL;
}

// What stands under a bad heading is skipped in silence, since the heading is named.
static bool apply_line(Settings *settings, SettingsUse use, const SettingKeys *keys,
                       const IniLine *line, Error *error)
{
    if (line->kind == INI_FAULTY) {
        return fail(error, "'%.*s' is neither KEY = VALUE nor [SECTION]",
                    SHOWN(span_trim(span_of(line->text))));
    }
    if (line->kind == INI_SECTION) {
        return has_section(keys, line->section, error);
    }
    if (line->kind != INI_ENTRY || line->section == NULL) {
        return true;
    }
    const char *section = line->section[0] != '\0' ? line->section : DASHBOARD_SECTION;
    if (strcmp(section, THRESHOLDS_SECTION) != 0 && !has_section(keys, section, error)) {
        return true;
    }
    const SettingKey *key = find_key(keys, section, line->key, error);
    if (key == NULL || (use == SETTINGS_FOR_REPORT && strcmp(section, THRESHOLDS_SECTION) != 0)) {
        return key != NULL;
    }
    Settings changed = *settings;
    Error cause;
    if (!key->type->parse(line->value, (char *)&changed + key->offset, &cause)) {
        return fail(error, "%s: %s", key->name, cause.message);
    }
    *settings = changed;
    return true;
}

static Settings settings_of_file(const IniFile *file, const char *path, SettingsUse use,
                                 Problems *problems)
{
    Settings settings = default_settings();
    SettingKeys keys = all_setting_keys();
    for (size_t index = 0; index < file->count; index++) {
        Error error;
        if (problems->count == MAX_PROBLEMS) {
            ARRAY_PUSH(problems, format_string("%s:%zu: the rest is not read, after %d bad lines",
                                               path, index + 1, MAX_PROBLEMS));
            break;
        }
        if (!apply_line(&settings, use, &keys, &file->items[index], &error)) {
            ARRAY_PUSH(problems, format_string("%s:%zu: %s", path, index + 1, error.message));
        }
    }
    free(keys.items);
    return settings;
}

bool settings_load(Settings *settings, SettingsUse use, Problems *problems, Error *error)
{
    *settings = default_settings();
    char *path = settings_path();
    // Under su and sudo, the home can be one that may not be entered.
    const bool is_there = path != NULL && (named_path != NULL || access(path, F_OK) == 0);
    IniFile file = {};
    const bool is_read = !is_there || ini_file_read(&file, path, error);
    if (!is_read && named_path == NULL) {
        ARRAY_PUSH(problems, copy_string(error->message));
    } else if (is_there) {
        *settings = settings_of_file(&file, path, use, problems);
    }
    monitor_use_thresholds(&settings->thresholds);
    ini_file_free(&file);
    free(path);
    return is_read || named_path == NULL;
}

static void problems_free(Problems *problems)
{
    for (size_t index = 0; index < problems->count; index++) {
        free(problems->items[index]);
    }
    free(problems->items);
    *problems = (Problems){};
}

void problems_report(Problems *problems)
{
    for (size_t index = 0; index < problems->count; index++) {
        complain("%s", problems->items[index]);
    }
    problems_free(problems);
}

bool settings_load_thresholds(Error *error)
{
    Settings settings;
    Problems problems = {};
    const bool is_loaded = settings_load(&settings, SETTINGS_FOR_REPORT, &problems, error);
    problems_report(&problems);
    return is_loaded;
}

static const char *value_text(Buffer *text, const Settings *settings, const SettingKey *key)
{
    text->length = 0;
    key->type->append(text, (const char *)settings + key->offset);
    return buffer_string(text);
}

static void set_differences(IniFile *file, const Settings *saved, const Settings *settings)
{
    SettingKeys keys = all_setting_keys();
    Buffer before = {};
    Buffer now = {};
    for (const SettingKey *key = keys.items; key < keys.items + keys.count; key++) {
        if (strcmp(value_text(&before, saved, key), value_text(&now, settings, key)) != 0) {
            ini_file_set(file, DASHBOARD_SECTION, key->section, key->name, buffer_string(&now));
        }
    }
    buffer_free(&before);
    buffer_free(&now);
    free(keys.items);
}

// The file is read again, since it may have been edited meanwhile. No key changes the thresholds
// or the first screen, so those stay as it has them now.
bool settings_save(const Settings *settings, Error *error)
{
    char *path = settings_path();
    if (path == NULL) {
        return fail(error, "neither XDG_CONFIG_HOME nor HOME is set");
    }
    IniFile file;
    bool is_saved = ini_file_read(&file, path, error) || errno == ENOENT;
    if (is_saved) {
        Problems problems = {};
        const Settings saved = settings_of_file(&file, path, SETTINGS_FOR_DASHBOARD, &problems);
        problems_free(&problems);
        Settings wanted = *settings;
        wanted.thresholds = saved.thresholds;
        wanted.screen = saved.screen;
        set_differences(&file, &saved, &wanted);
        is_saved = ini_file_write(&file, path, error);
    }
    ini_file_free(&file);
    free(path);
    return is_saved;
}

void settings_append(Buffer *out, const Settings *settings)
{
    SettingKeys keys = all_setting_keys();
    Buffer text = {};
    for (const SettingKey *key = keys.items; key < keys.items + keys.count; key++) {
        if (key == keys.items || strcmp(key[-1].section, key->section) != 0) {
            buffer_printf(out, "%s[%s]\n", key != keys.items ? "\n" : "", key->section);
        }
        const char *value = value_text(&text, settings, key);
        buffer_printf(out, "# %s\n%s =%s%s\n", key->help, key->name, *value != '\0' ? " " : "",
                      value);
    }
    buffer_free(&text);
    free(keys.items);
}
