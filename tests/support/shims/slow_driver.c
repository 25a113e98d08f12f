// Makes every network driver say that its link has 2,500 Mbit/s, but only once the file that
// DRIVER_GATE names exists, or after a minute.
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 20000, MOST_PAUSES = 3000, MEGABITS = 2500 };

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request != SIOCETHTOOL) {
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    }
    const char *gate = getenv("DRIVER_GATE");
    for (int pauses = 0; gate != NULL && access(gate, F_OK) != 0 && pauses < MOST_PAUSES;
         pauses++) {
        usleep(PAUSE_MICROSECONDS);
    }
    struct ethtool_cmd *settings = (void *)((struct ifreq *)argument)->ifr_data;
    settings->speed = MEGABITS;
    settings->duplex = DUPLEX_FULL;
    return 0;
}
