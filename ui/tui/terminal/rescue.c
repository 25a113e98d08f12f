#include "ui/tui/terminal/rescue.h"

#include "base/buffer.h"

#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS, SIGQUIT};

// All is prepared beforehand, because a signal handler may not call curses.
static struct {
    volatile sig_atomic_t is_needed;
    struct termios modes;
    Buffer sequence;
    struct sigaction earlier[LENGTH_OF(fatal_signals)];
} rescue;

static void restore_terminal(void)
{
    if (rescue.is_needed) {
        rescue.is_needed = false;
        buffer_write(&rescue.sequence, STDOUT_FILENO);
        tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
    }
}

static void restore_handlers(void)
{
    for (size_t index = 0; index < LENGTH_OF(fatal_signals); index++) {
        sigaction(fatal_signals[index], &rescue.earlier[index], NULL);
    }
}

static void on_fatal_signal(int number)
{
    restore_terminal();
    restore_handlers();
    raise(number);
}

void rescue_begin(const char *const sequences[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (sequences[index] != NULL) {
            // Terminfo's "$<2>" asks for a delay, and is not to be sent.
            buffer_append(&rescue.sequence, sequences[index], strcspn(sequences[index], "$"));
        }
    }
    rescue.is_needed = tcgetattr(STDOUT_FILENO, &rescue.modes) == 0;
    const struct sigaction action = {.sa_handler = on_fatal_signal};
    for (size_t index = 0; index < LENGTH_OF(fatal_signals); index++) {
        sigaction(fatal_signals[index], &action, &rescue.earlier[index]);
    }
    atexit(restore_terminal);
}

void rescue_end(void)
{
    rescue.is_needed = false;
    restore_handlers();
    buffer_free(&rescue.sequence);
}
