// A place in the past, and moving it: the same for the ring and for a recording.
//
// Moves are only noted, and player_advance carries them out, so a key that is held down costs one
// seek and not one for each repeat.
#pragma once

#include "ui/tui/feeds/timeline.h"

typedef enum Direction { BACKWARD = -1, NO_DIRECTION = 0, FORWARD = 1 } Direction;

typedef struct Player {
    Monitor *monitor;
    const Sample *sample; // NULL until the first advance
    TimeRange limits;     // of what can be shown
    Timeline timeline;
    char notice[512]; // about the latest move; empty for none

    bool is_playing;
    bool is_at_end; // a move or the playing ran out of samples
    unsigned speed;
    Direction search; // for a finding
    double merge_seconds;

    int timer;
    bool has_target;
    Place target;
    Direction target_direction; // where to look on, should the target have no rates
    size_t steps_forward;
    int64_t next_step_nanoseconds; // on the monotonic clock, as is the next
    int64_t next_limits_nanoseconds;
} Player;

// Takes over a monitor of a replay that is not a pipe. It starts paused at the monitor's next
// sample.
Player *player_new(Monitor *monitor, double merge_seconds);
void player_free(Player *player);

// Readable when player_advance should be called, which is at least a few times a second.
int player_descriptor(const Player *player);
// Returns whether anything that is shown has changed.
bool player_advance(Player *player);

// The time on show, or the one that it is about to move to.
int64_t player_time(const Player *player);

// Each of these pauses.
void player_step(Player *player, Direction direction);
// The first sample from that time on, or the nearest one.
void player_go(Player *player, int64_t wall_nanoseconds, Direction direction);
// That very sample, even where its time has come twice; or the nearest one, if it is gone.
void player_go_to_sample(Player *player, const Sample *sample);
void player_go_to_place(Player *player, Place place);
void player_find_finding(Player *player, Direction direction);
void player_merge(Player *player, double seconds);

void player_set_playing(Player *player, bool is_playing);
