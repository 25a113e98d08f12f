// Who loads a link: as the flow table measures it, or else as far as the sockets tell.
#pragma once

#include "diagnose/culprits/blame.h"

// Ends the summary with those who make the link's traffic in one direction, and adds its other
// users as victims.
void blame_for_traffic(const Inquiry *inquiry, Finding *finding, const Reading *link,
                       bool is_outgoing);

// Charges the process that holds a socket.
void tally_socket(Tally *tally, const Reading *socket, double amount);
