// Reading the sensors. One on a slow bus or behind firmware can take a second to answer, so they
// are read on worker threads, and a late answer shows in the next snapshot. Energy counters are
// read at once, because their rate needs the time of the read.
#include "base/clock.h"
#include "collectors/hardware/sensor_list.h"
#include "collectors/reading/errands.h"
#include "collectors/reading/kernel_files.h"
#include "tables/sensor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const int64_t patience_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;
static const int64_t search_period_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct SensorErrand {
    Errand errand;
    Key key;
    int root;
    int error_number;
    int64_t value;
    char path[];
} SensorErrand;

typedef struct Sensors {
    KeyMap by_key;
    Errands *errands;
    int64_t next_search_nanoseconds;
} Sensors;

static void read_value(Errand *errand)
{
    SensorErrand *request = (SensorErrand *)errand;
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

// On the running machine the path is made absolute, so that the errand needs no descriptor of ours.
static SensorErrand *new_errand(const Sensor *sensor, const Collection *collection)
{
    SensorErrand *request = allocate_zeroed(1, sizeof *request + strlen(sensor->path) + 2);
    request->errand.run = read_value;
    request->key = sensor->row->key;
    request->root = kernel_root(collection->files);
    stpcpy(stpcpy(request->path, collection->is_live ? "/" : ""), sensor->path);
    return request;
}

// Frees the errand.
static void take_answer(Sensors *state, Collection *collection, SensorErrand *answer)
{
    Sensor *sensor = key_map_get(&state->by_key, answer->key);
    if (sensor != NULL) {
        sensor->is_waiting = false;
        row_forget(sensor->row, sensor->column);
    }
    if (sensor != NULL && answer->error_number == 0) {
        row_set_signed(sensor->row, sensor->column, answer->value);
    }
    if (answer->error_number == EACCES && collection->status.state == COLLECTOR_OK) {
        collection_partial(collection, "some sensors are for root only");
        collection_advise(collection, "run as root");
    }
    free(answer);
}

static void read_all(Sensors *state, Collection *collection)
{
    size_t cursor = 0;
    for (Sensor *sensor; (sensor = key_map_next(&state->by_key, &cursor)) != NULL;) {
        if (sensor->is_waiting) {
            continue;
        }
        SensorErrand *request = new_errand(sensor, collection);
        if (collection->is_live && sensor->column != SENSOR_ENERGY) {
            sensor->is_waiting = true;
            errands_submit(state->errands, &request->errand);
        } else {
            read_value(&request->errand);
            take_answer(state, collection, request);
        }
    }
    errands_wait(state->errands, patience_nanoseconds);
    for (Errand *errand; (errand = errands_take(state->errands)) != NULL;) {
        take_answer(state, collection, (SensorErrand *)errand);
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
    state->errands = errands_new();
    return state;
}

static void close_sensors(void *opened)
{
    Sensors *state = opened;
    errands_free(state->errands);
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
