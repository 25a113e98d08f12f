// The block layer's reports of failed requests, in the kernel's log.
#pragma once

#include "base/span.h"
#include "model/sample.h"

// From the least harm to the most.
typedef enum RequestError {
    REQUEST_ERROR_NONE,       // the message says something else
    REQUEST_ERROR_NO_MEDIUM,  // something has probed an empty drive
    REQUEST_ERROR_REFUSED,    // the device lacks an operation that the kernel can do without
    REQUEST_ERROR_READ_AHEAD, // nobody has asked for that data yet; it is read again if they do
    REQUEST_ERROR_PATH,       // multipath sends the request another way
    REQUEST_ERROR_DATA,
} RequestError;

// The device that a message says failed a request. Empty if it says something else.
Span message_failed_device(const Reading *message);
RequestError request_error_in(const Reading *message);
// The gravest that the log has of a device in the last `seconds`.
RequestError worst_request_error(const Reading *disk, double seconds);

// Whether a message is a driver's or a transport's own account of an error that cost no data.
bool accompanies_harmless_error(const Reading *message);
