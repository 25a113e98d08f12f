// Why something failed, as one line for the user.
#pragma once

typedef struct Error {
    char message[512];
    int exit_status; // where the cause has one of its own; 0 leaves it to the command
} Error;

// Sets the message ("%m" gives errno's text) and returns false, for `return fail(...)`.
bool fail(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
