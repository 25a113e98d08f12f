// Any settings file is read or refused, and what is saved into it reads back the same.
// Reaches: settings_load settings_save ini_file_set
#include "tests/fuzz/target.h"
#include "ui/settings/settings.h"

#include <stdlib.h>

static const char path[] = "usetop.ini";

// Waiting for the disk would leave a few inputs a second.
int fsync(int)
{
    return 0;
}

static bool load(Settings *settings)
{
    Problems problems = {};
    const bool is_loaded = settings_load(settings, SETTINGS_FOR_DASHBOARD, &problems, &(Error){});
    for (size_t index = 0; index < problems.count; index++) {
        free(problems.items[index]);
    }
    free(problems.items);
    return is_loaded;
}

static void assert_file_holds(const Settings *expected)
{
    Settings found;
    const bool is_loaded = load(&found);
    Buffer texts[2] = {};
    settings_append(&texts[0], expected);
    settings_append(&texts[1], &found);
    assert(is_loaded && strcmp(buffer_string(&texts[0]), buffer_string(&texts[1])) == 0);
    settings_free(&found);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
}

// As when keys are pressed before W.
static void change_and_save(Settings settings)
{
    settings.shows_tree = !settings.shows_tree;
    settings.interval_seconds = 7;
    const ScreenSettings first = settings.screens[0];
    settings.screens[0] = settings.screens[1];
    settings.screens[1] = first;
    if (settings_save(&settings, &(Error){})) {
        assert_file_holds(&settings);
    }
}

static void print_and_read(const Settings *settings)
{
    Buffer printed = {};
    settings_append(&printed, settings);
    write_file(path, buffer_span(&printed));
    assert_file_holds(settings);
    buffer_free(&printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    settings_options.options[0].parse(NULL, path, NULL);
    write_file(path, (Span){(const char *)data, size});
    Settings settings;
    if (load(&settings)) {
        change_and_save(settings);
        print_and_read(&settings);
        settings_free(&settings);
    }
    return 0;
}
