// What a program that keeps dying runs into: a peer that refuses it, a limit or a full filesystem.
#pragma once

#include "diagnose/inquiry.h"

typedef struct Obstacle {
    const Reading *connect; // a row of the connect table with its failures, or NULL
    const Reading *refusal; // or else one of the refusal table
    Kind kind;              // of the finding that tells of it
    bool is_suspected;      // there is one on the machine, and no trace tells yet whom it stops
} Obstacle;

// Asks for the traces that tell, where there is a sign of one.
Obstacle obstacle_of(const Inquiry *inquiry, const Death *death);
