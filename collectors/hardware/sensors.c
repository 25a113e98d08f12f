// Reading the sensors. One on a slow bus or behind firmware can take a second to answer, so they
// are read on worker threads, and a late answer shows in the next snapshot. That of an energy
// counter is dropped instead, because its rate needs the time of the read.
#include "base/clock.h"
#include "collectors/hardware/sensor_list.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/workers.h"
#include "tables/sensor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Drives report 65,261.85 degrees for "no limit".
enum { HIGHEST_LIMIT = 250000 };

static const int64_t patience_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;
static const int64_t search_period_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct SensorWork {
    WorkItem work;
    Key key;
    ColumnId column;
    int64_t asked_nanoseconds;
    int root;
    int error_number;
    int64_t value;
    char path[];
} SensorWork;

typedef struct Sensors {
    KeyMap by_key;
    Workers *workers;
    int64_t next_search_nanoseconds;
} Sensors;

static void read_value(WorkItem *work)
{
    SensorWork *request = (SensorWork *)work;
    char bytes[32];
    const int descriptor = openat(request->root, request->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t length = descriptor >= 0 ? read(descriptor, bytes, sizeof bytes) : -1;
    Span text = {bytes, length > 0 ? (size_t)length : 0};
    if (!span_take_signed(&text, &request->value)) {
        request->error_number = length < 0 ? errno : ENODATA;
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}

static void take_value(Sensor *sensor, Collection *collection, const SensorWork *answer)
{
    const bool is_late = answer->asked_nanoseconds != collection->moment->uptime_nanoseconds;
    sensor->is_waiting = false;
    row_forget(sensor->row, sensor->column);
    if (answer->error_number == 0 && !(is_late && sensor->column == SENSOR_ENERGY)) {
        row_set_signed(sensor->row, sensor->column, answer->value);
    }
    if (answer->error_number == EACCES && collection->status.state == COLLECTOR_OK) {
        collection_partial(collection, "some sensors are not permitted");
        collection_advise_root(collection, "run as root", NULL);
    }
}

// Frees the work item.
static void take_answer(Sensors *state, Collection *collection, SensorWork *answer)
{
    Sensor *sensor = key_map_get(&state->by_key, answer->key);
    if (answer->column == sensor->column) {
        take_value(sensor, collection, answer);
    } else if (answer->error_number == 0 && answer->value > 0 && answer->value <= HIGHEST_LIMIT) {
        row_set_signed(sensor->row, answer->column, answer->value);
    }
    free(answer);
}

// On the running machine the path is made absolute, so that the work item needs no descriptor of
// ours.
static void ask(Sensors *state, Collection *collection, const Sensor *sensor, ColumnId column,
                const char *path)
{
    SensorWork *request = allocate_zeroed(1, sizeof *request + strlen(path) + 2);
    *request = (SensorWork){{read_value},
                            sensor->row->key,
                            column,
                            collection->moment->uptime_nanoseconds,
                            kernel_root(collection->files)};
    stpcpy(stpcpy(request->path, collection->is_live ? "/" : ""), path);
    if (collection->is_live) {
        workers_submit(state->workers, &request->work);
    } else {
        read_value(&request->work);
        take_answer(state, collection, request);
    }
}

static void ask_sensor(Sensors *state, Collection *collection, Sensor *sensor)
{
    if (sensor->column == SENSOR_ENERGY) {
        row_forget(sensor->row, SENSOR_ENERGY);
    }
    if (!sensor->is_waiting) {
        sensor->is_waiting = true;
        ask(state, collection, sensor, sensor->column, sensor->path);
    }
    for (SensorLimit *limit = sensor->limits; limit < sensor->limits + SENSOR_LIMITS; limit++) {
        if (limit->path != NULL) {
            ask(state, collection, sensor, limit->column, limit->path);
            free(limit->path);
            limit->path = NULL;
        }
    }
}

static void ask_sensors(Sensors *state, Collection *collection, bool of_energy)
{
    size_t cursor = 0;
    for (Sensor *sensor; (sensor = key_map_next(&state->by_key, &cursor)) != NULL;) {
        if ((sensor->column == SENSOR_ENERGY) == of_energy) {
            ask_sensor(state, collection, sensor);
        }
    }
}

// Energy counters go first, so that no slow sensor makes them late.
static void read_all(Sensors *state, Collection *collection)
{
    ask_sensors(state, collection, true);
    ask_sensors(state, collection, false);
    workers_wait(state->workers, patience_nanoseconds);
    for (WorkItem *work; (work = workers_take(state->workers)) != NULL;) {
        take_answer(state, collection, (SensorWork *)work);
    }
}

static void collect(void *opened, Collection *collection)
{
    Sensors *state = opened;
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (!collection->is_live) {
        key_map_free(&state->by_key, sensor_free);
    }
    if (!collection->is_live || now >= state->next_search_nanoseconds) {
        find_sensors(collection->files, &state->by_key);
        state->next_search_nanoseconds = now + search_period_nanoseconds;
    }
    read_all(state, collection);
    draft_begin(collection->draft, &sensor_table);
    size_t cursor = 0;
    for (const Sensor *sensor; (sensor = key_map_next(&state->by_key, &cursor)) != NULL;) {
        if (row_knows(sensor->row, sensor->column)) {
            draft_put_copy(collection->draft, sensor->row);
        }
    }
}

static void *open_sensors(void)
{
    Sensors *state = NEW(Sensors);
    state->workers = workers_new();
    return state;
}

static void close_sensors(void *opened)
{
    Sensors *state = opened;
    workers_free(state->workers);
    key_map_free(&state->by_key, sensor_free);
    free(state);
}

const Collector sensors_collector = {
    .name = "sensors",
    .tables = {&sensor_table},
    .owns_tables = true,
    .period_seconds = 2,
    .is_slow_to_start = true,
    .open = open_sensors,
    .collect = collect,
    .close = close_sensors,
};
