#include "ui/report/output.h"

#include "history/recognition.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

// Unlike SIG_IGN, this is not passed on to a program that usetop starts.
static void let_write_fail([[maybe_unused]] int signal_number)
{
}

bool output_open(Output *output, const char *path, Error *error)
{
    const struct sigaction action = {.sa_handler = let_write_fail};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);

    *output = (Output){.descriptor = STDOUT_FILENO};
    if (is_standard_stream(path)) {
        return true;
    }
    if (!spares_recordings(path, error)) {
        return false;
    }
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600);
    if (descriptor < 0) {
        return fail(error, "cannot write to %s: %m", path);
    }
    *output = (Output){.descriptor = descriptor, .path = path};
    return true;
}

void output_flush(Output *output)
{
    if (output->error_number == 0 && !buffer_write(&output->buffer, output->descriptor)) {
        output->error_number = errno;
    }
    output->buffer.length = 0;
}

bool output_close(Output *output, Error *error)
{
    output_flush(output);
    buffer_free(&output->buffer);
    if (output->path != NULL && close(output->descriptor) != 0 && output->error_number == 0) {
        output->error_number = errno;
    }
    errno = output->error_number;
    return errno == 0 || errno == EPIPE ||
           fail(error, "cannot write to %s: %m",
                output->path != NULL ? output->path : "standard output");
}

size_t output_columns(const Output *output)
{
    struct winsize size;
    return ioctl(output->descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
