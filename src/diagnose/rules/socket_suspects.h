// What the rules for TCP and UDP share: a symptom in one namespace's counters, and the sockets
// behind it.
#pragma once

#include "diagnose/culprits/blame.h"
#include "tables/socket.h"

typedef struct Suspects {
    Tally owners;
    const Reading *worst; // NULL where no socket stands out
    size_t count;
} Suspects;

// Asks for the sockets at the first sign, so that they are there once the symptom has lasted.
bool network_shows(const Inquiry *inquiry, const Reading *network, Kind kind, const Field *field,
                   double threshold);
Suspects suspects_among(const Inquiry *inquiry, const Reading *network, SocketKind kind,
                        double (*weigh)(const Reading *));
const char *socket_address(const Reading *socket, const Field *end, const char *otherwise);
void report_in_network(const Inquiry *inquiry, const Reading *network, Finding *finding);
