// Makes every network driver take a second and a half to say that its link has 2,500 Mbit/s.
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DELAY_MICROSECONDS = 1500000, MEGABITS = 2500 };

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request != SIOCETHTOOL) {
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    }
    usleep(DELAY_MICROSECONDS);
    struct ethtool_cmd *settings = (void *)((struct ifreq *)argument)->ifr_data;
    settings->speed = MEGABITS;
    settings->duplex = DUPLEX_FULL;
    return 0;
}
