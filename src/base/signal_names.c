#include "base/signal_names.h"

#include "base/allocate.h"

#include <signal.h>

// clang-format off
#define NAMED(name) [SIG##name] = #name
static const char *const names[] = {
    NAMED(HUP), NAMED(INT), NAMED(QUIT), NAMED(ILL), NAMED(TRAP), NAMED(ABRT), NAMED(BUS),
    NAMED(FPE), NAMED(KILL), NAMED(USR1), NAMED(SEGV), NAMED(USR2), NAMED(PIPE), NAMED(ALRM),
    NAMED(TERM), NAMED(CHLD), NAMED(CONT), NAMED(STOP), NAMED(TSTP), NAMED(TTIN), NAMED(TTOU),
    NAMED(URG), NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH), NAMED(POLL),
    NAMED(PWR), NAMED(SYS),
};
// clang-format on

const char *signal_name(int number)
{
    return number >= 0 && (size_t)number < LENGTH_OF(names) ? names[number] : NULL;
}
