// The block layer's reports of failed requests, in the kernel's log.
#pragma once

#include "base/span.h"
#include "model/sample.h"

// From the least harm to the most.
typedef enum Mishap {
    MISHAP_NONE,       // the message says something else
    MISHAP_NO_MEDIUM,  // something has probed an empty drive
    MISHAP_REFUSED,    // the device lacks an operation that the kernel can do without
    MISHAP_READ_AHEAD, // nobody has asked for that data yet; it is read again if they do
    MISHAP_PATH,       // multipath sends the request another way
    MISHAP_DATA,
} Mishap;

// The device that a message says failed a request. Empty if it says something else.
Span message_failed_device(const Reading *message);
Mishap mishap_in(const Reading *message);
// The gravest that the log has of a device in the last `seconds`.
Mishap gravest_mishap(const Reading *disk, double seconds);

// Whether a message is a driver's or a transport's own account of a mishap that cost no data.
bool accompanies_harmless_mishap(const Reading *message);
