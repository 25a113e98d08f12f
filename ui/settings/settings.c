#include "ui/settings/settings.h"

#include "ui/console/complain.h"
#include "ui/options/alerts.h"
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
    return (Settings){all_themes,
                      options_default().sampler.interval_seconds,
                      all_screens[0],
                      .uses_mouse = true,
                      .shows_command_line = true,
                      .thresholds = default_thresholds};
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

static bool is_of_use(const char *section, SettingsUse use)
{
    return use == SETTINGS_FOR_DASHBOARD || strcmp(section, THRESHOLDS_SECTION) == 0 ||
           (use == SETTINGS_FOR_CHECK && strcmp(section, CHECK_SECTION) == 0);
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
    if (key == NULL || !is_of_use(section, use)) {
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

// Whether the line, once it is applied or not, leaves check without something that was meant for
// it.
static bool loses_alert(const SettingKeys *keys, const IniLine *line, const char *heading,
                        bool is_good)
{
    if (heading != NULL && strcmp(heading, CHECK_SECTION) == 0) {
        return !is_good && !line->is_heading;
    }
    return line->kind == INI_ENTRY && find_key(keys, CHECK_SECTION, line->key, &(Error){}) != NULL;
}

static Settings settings_of_file(const IniFile *file, const char *path, SettingsUse use,
                                 Problems *problems)
{
    Settings settings = default_settings();
    SettingKeys keys = all_setting_keys();
    const char *heading = NULL;
    for (size_t index = 0; index < file->count; index++) {
        const IniLine *line = &file->items[index];
        Error error;
        if (problems->count == MAX_PROBLEMS) {
            ARRAY_PUSH(problems, format_string("%s:%zu: the rest is not read, after %d bad lines",
                                               path, index + 1, MAX_PROBLEMS));
            break;
        }
        const bool is_good = apply_line(&settings, use, &keys, line, &error);
        if (!is_good) {
            ARRAY_PUSH(problems, format_string("%s:%zu: %s", path, index + 1, error.message));
        }
        heading = line->is_heading ? line->section : heading;
        settings.check.is_incomplete |= loses_alert(&keys, line, heading, is_good);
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

static void free_texts(char **texts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        free(texts[index]);
    }
    free(texts);
}

void settings_free(Settings *settings)
{
    CheckSettings *check = &settings->check;
    free_texts(check->ignores.items, check->ignores.count);
    free_texts(check->warnings.items, check->warnings.count);
    free_texts(check->criticals.items, check->criticals.count);
    *check = (CheckSettings){};
}

static void problems_free(Problems *problems)
{
    free_texts(problems->items, problems->count);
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

static bool take_lines(const SettingLines *lines, bool (*parse)(const char *, Alerting *, Error *),
                       Alerting *alerting, Error *error)
{
    for (size_t index = 0; index < lines->count; index++) {
        if (!parse(lines->items[index], alerting, error)) {
            return false;
        }
    }
    return true;
}

bool settings_load_for_check(Alerting *alerting, Error *error)
{
    Settings settings;
    Problems problems = {};
    const CheckSettings *check = &settings.check;
    const bool is_loaded =
        settings_load(&settings, SETTINGS_FOR_CHECK, &problems, error) &&
        (!check->is_incomplete ||
         fail(error, "cannot check without the bad lines that are meant for [check]")) &&
        take_lines(&check->ignores, parse_ignores, alerting, error) &&
        take_lines(&check->warnings, parse_warning, alerting, error) &&
        take_lines(&check->criticals, parse_critical, alerting, error);
    problems_report(&problems);
    settings_free(&settings);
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
        if (key->type->append != NULL &&
            strcmp(value_text(&before, saved, key), value_text(&now, settings, key)) != 0) {
            ini_file_set(file, DASHBOARD_SECTION, key->section, key->name, buffer_string(&now));
        }
    }
    buffer_free(&before);
    buffer_free(&now);
    free(keys.items);
}

// The file is read again, since it may have been edited meanwhile. No key changes the thresholds,
// the section of check or the first screen, so those stay as it has them now.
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
        Settings saved = settings_of_file(&file, path, SETTINGS_FOR_DASHBOARD, &problems);
        problems_free(&problems);
        Settings wanted = *settings;
        wanted.thresholds = saved.thresholds;
        wanted.screen = saved.screen;
        set_differences(&file, &saved, &wanted);
        settings_free(&saved);
        is_saved = ini_file_write(&file, path, error);
    }
    ini_file_free(&file);
    free(path);
    return is_saved;
}

static void append_entry(Buffer *out, const char *key, const char *value)
{
    const char *quote = strchr(value, '"') == NULL ? "\"" : "'";
    quote = strpbrk(value, ";#") != NULL && strstr(value, quote) == NULL ? quote : "";
    buffer_printf(out, "%s =%s%s%s%s\n", key, *value != '\0' ? " " : "", quote, value, quote);
}

static void append_repeated_entry(Buffer *out, const char *key, const SettingLines *lines)
{
    append_entry(out, key, lines->count > 0 ? lines->items[0] : "");
    for (size_t index = 1; index < lines->count; index++) {
        append_entry(out, key, lines->items[index]);
    }
}

void settings_append(Buffer *out, const Settings *settings)
{
    SettingKeys keys = all_setting_keys();
    Buffer text = {};
    for (const SettingKey *key = keys.items; key < keys.items + keys.count; key++) {
        if (key == keys.items || strcmp(key[-1].section, key->section) != 0) {
            buffer_printf(out, "%s[%s]\n", key != keys.items ? "\n" : "", key->section);
        }
        buffer_printf(out, "# %s\n", key->help);
        if (key->type->append != NULL) {
            append_entry(out, key->name, value_text(&text, settings, key));
        } else {
            append_repeated_entry(out, key->name,
                                  (const void *)((const char *)settings + key->offset));
        }
    }
    buffer_free(&text);
    free(keys.items);
}
