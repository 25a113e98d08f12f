#include "collectors/probes/leaks/track.h"

static const double first_slice_seconds = 0.02;
// Of the rise in one part of a run, the least that the next or the last part has to show.
static const double LEAST_PART_OF_RISE = 0.3;

static double slice_seconds(const Track *track)
{
    return ldexp(first_slice_seconds, (int)track->doublings);
}

static void double_slices(Track *track)
{
    Track wider = {track->doublings + 1};
    for (size_t index = 0; index < TRACK_SLICES; index++) {
        bucket_join(&wider.slices[index / 2], track->slices[index]);
    }
    *track = wider;
}

void track_add(Track *track, double seconds, Bucket values)
{
    while (seconds >= TRACK_SLICES * slice_seconds(track)) {
        double_slices(track);
    }
    bucket_join(&track->slices[(size_t)(fmax(seconds, 0) / slice_seconds(track))], values);
}

Bucket track_since(const Track *track, double seconds)
{
    Bucket all = {};
    for (size_t index = (size_t)lround(fmax(seconds, 0) / slice_seconds(track));
         index < TRACK_SLICES; index++) {
        bucket_join(&all, track->slices[index]);
    }
    return all;
}

// The earlier value goes in too, since it has held until now.
void level_set(ByteLevel *level, double seconds, double value)
{
    track_add(&level->track, seconds, bucket_of(fmin(level->latest, value), 1));
    level->has_fallen = level->has_fallen || value < level->latest;
    level->latest = value;
}

double level_floor(const ByteLevel *level, double seconds)
{
    return fmin(level->latest, bucket_lowest(track_since(&level->track, seconds)));
}

// By least squares.
static double floor_slope(const ByteLevel *level, Stretch stretch)
{
    double moment = 0;
    double spread = 0;
    for (int step = 0; step <= TRACK_SLICES; step++) {
        const double seconds = stretch_point(stretch, (double)step / TRACK_SLICES);
        const double offset = seconds - stretch_point(stretch, 0.5);
        moment += offset * level_floor(level, seconds);
        spread += offset * offset;
    }
    return spread > 0 ? moment / spread : 0;
}

// A start may be busy or idle, so the first third only has to show that a level which also falls
// is no sawtooth. Towards the end, the floor takes in what is about to be freed.
double level_steady_rise(const ByteLevel *level, Stretch stretch)
{
    constexpr int SIXTHS = 6;
    double floors[SIXTHS];
    for (int sixth = 0; sixth < SIXTHS; sixth++) {
        floors[sixth] = level_floor(level, stretch_point(stretch, (double)sixth / SIXTHS));
    }
    const double middle = floors[4] - floors[2];
    const bool is_steady = middle > 0 && (floors[2] > floors[0] || !level->has_fallen) &&
                           level->latest - floors[4] >= LEAST_PART_OF_RISE * middle &&
                           2 * middle >= LEAST_PART_OF_RISE * (floors[5] - floors[4]);
    const Stretch settled = {stretch_point(stretch, 0.25), stretch_point(stretch, 0.9)};
    return is_steady ? floor_slope(level, settled) : 0;
}
