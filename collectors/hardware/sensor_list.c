// hwmon names its files like "temp3_input", with the label and limits beside them; old drivers put
// them in a "device" folder. Most thermal zones appear as an hwmon chip too.
#include "collectors/hardware/sensor_list.h"

#include "collectors/reading/kernel_files.h"
#include "tables/sensor.h"

#include <stdlib.h>

enum { MAX_TRIP_POINTS = 16 };

static const struct {
    const char *prefix;
    const char *suffix;
    ColumnId column;
} channels[] = {
    {"temp", "_input", SENSOR_TEMPERATURE}, {"fan", "_input", SENSOR_FAN},
    {"power", "_input", SENSOR_POWER},      {"power", "_average", SENSOR_POWER},
    {"energy", "_input", SENSOR_ENERGY},
};

typedef struct Finder {
    KernelFiles *files;
    KeyMap *sensors;
} Finder;

void sensor_free(void *item)
{
    Sensor *sensor = item;
    row_release(sensor->row);
    free(sensor->path);
    for (size_t index = 0; index < SENSOR_LIMITS; index++) {
        free(sensor->limits[index].path);
    }
    free(sensor);
}

// NULL if it is known already.
static Sensor *add(const Finder *finder, Key key, ColumnId column, const char *folder,
                   const char *file)
{
    if (key_map_get(finder->sensors, key) != NULL) {
        return NULL;
    }
    Sensor *sensor = NEW(Sensor);
    *sensor = (Sensor){row_new(&sensor_table, key), format_string("%s/%s", folder, file),
                       .column = column};
    key_map_put(finder->sensors, key, sensor);
    return sensor;
}

static void read_name(const Finder *finder, Row *row, ColumnId column, const char *stem,
                      const char *ending)
{
    Span text;
    if (kernel_read(finder->files, &text, "%s%s", stem, ending) && span_trim(text).length > 0) {
        row_set_text(row, column, span_trim(text));
    }
}

static void add_channel(const Finder *finder, const char *folder, uint64_t chip, const char *file)
{
    for (size_t kind = 0; kind < LENGTH_OF(channels); kind++) {
        Span rest = span_of(file);
        uint64_t number = 0;
        if (!span_take_prefix(&rest, channels[kind].prefix) ||
            !span_take_unsigned(&rest, &number) || !span_equals(rest, channels[kind].suffix)) {
            continue;
        }
        const ColumnId column = channels[kind].column;
        Sensor *sensor =
            add(finder, (Key){chip, (uint64_t)column << 32 | number}, column, folder, file);
        if (sensor == NULL) {
            return;
        }
        Row *row = sensor->row;
        const Span channel = {file, (size_t)(rest.bytes - file)};
        char *stem = format_string("%s/%.*s", folder, (int)channel.length, channel.bytes);
        row_set_text(row, SENSOR_LABEL, channel);
        read_name(finder, row, SENSOR_CHIP, folder, "/name");
        read_name(finder, row, SENSOR_LABEL, stem, "_label");
        if (column == SENSOR_TEMPERATURE) {
            sensor->limits[0] = (SensorLimit){format_string("%s_max", stem), SENSOR_HIGH};
            sensor->limits[1] = (SensorLimit){format_string("%s_crit", stem), SENSOR_CRITICAL};
        }
        free(stem);
    }
}

static void add_chip(const Finder *finder, const char *link, uint64_t chip)
{
    const bool is_old = !kernel_path_exists(finder->files, "%s/name", link);
    char *folder = format_string("%s%s", link, is_old ? "/device" : "");
    DIR *listing = kernel_open_directory(finder->files, "%s", folder);
    if (listing != NULL) {
        for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
            add_channel(finder, folder, chip, entry->d_name);
        }
        closedir(listing);
    }
    free(folder);
}

// hwmon writes the dashes of a zone's type as underscores.
static bool is_a_chip_too(const Finder *finder, Span type)
{
    char *name = format_string("%.*s", (int)type.length, type.bytes);
    for (char *dash; (dash = strchr(name, '-')) != NULL;) {
        *dash = '_';
    }
    bool is_found = false;
    size_t cursor = 0;
    for (const Sensor *sensor; (sensor = key_map_next(finder->sensors, &cursor)) != NULL;) {
        const char *chip = row_text(sensor->row, SENSOR_CHIP);
        is_found |= chip != NULL && strcmp(chip, name) == 0;
    }
    free(name);
    return is_found;
}

static void add_zone(const Finder *finder, const char *folder, uint64_t zone)
{
    Span text;
    if (!kernel_read(finder->files, &text, "%s/type", folder) ||
        is_a_chip_too(finder, span_trim(text))) {
        return;
    }
    Sensor *sensor = add(finder, (Key){zone}, SENSOR_TEMPERATURE, folder, "temp");
    if (sensor == NULL) {
        return;
    }
    row_set_string(sensor->row, SENSOR_CHIP, basename(folder));
    row_set_text(sensor->row, SENSOR_LABEL, span_trim(text));
    for (int point = 0; point < MAX_TRIP_POINTS && sensor->limits[0].path == NULL; point++) {
        char *stem = format_string("%s/trip_point_%d", folder, point);
        if (kernel_read(finder->files, &text, "%s_type", stem) &&
            span_starts_with(text, "critical")) {
            sensor->limits[0] = (SensorLimit){format_string("%s_temp", stem), SENSOR_CRITICAL};
        }
        free(stem);
    }
}

// "intel-rapl:0" is a package and "intel-rapl:0:1" a part of it; AMD uses the same names.
static void add_power_domain(const Finder *finder, const char *folder, uint64_t package)
{
    const char *part = strchr(strchr(folder, ':') + 1, ':');
    const Key key = {package, part != NULL ? strtoull(part + 1, NULL, 10) + 1 : 0};
    const Sensor *sensor = add(finder, key, SENSOR_ENERGY, folder, "energy_uj");
    if (sensor != NULL) {
        row_set_string(sensor->row, SENSOR_CHIP, basename(folder));
        read_name(finder, sensor->row, SENSOR_LABEL, folder, "/name");
    }
}

void find_sensors(KernelFiles *files, KeyMap *sensors)
{
    static const struct {
        const char *folder;
        const char *prefix;
        void (*add)(const Finder *, const char *folder, uint64_t major_key);
    } classes[] = {
        {"sys/class/hwmon", "hwmon", add_chip},
        {"sys/class/thermal", "thermal_zone", add_zone},
        {"sys/class/powercap", "intel-rapl:", add_power_domain},
    };
    const Finder finder = {files, sensors};
    for (uint64_t index = 0; index < LENGTH_OF(classes); index++) {
        DIR *listing = kernel_open_directory(files, "%s", classes[index].folder);
        if (listing == NULL) {
            continue;
        }
        for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
            Span name = span_of(entry->d_name);
            uint64_t number = 0;
            if (span_take_prefix(&name, classes[index].prefix) &&
                span_take_unsigned(&name, &number)) {
                char *folder = format_string("%s/%s", classes[index].folder, entry->d_name);
                classes[index].add(&finder, folder, index << 32 | number);
                free(folder);
            }
        }
        closedir(listing);
    }
}
