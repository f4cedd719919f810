/* CAN interfaces that are always there and up. Each is another name for the simulator's bus. */
#include "shim.h"

#include <net/if_arp.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <time.h>

#include <linux/sockios.h>

enum { FIRST_INDEX = 30000, MOST_NAMES = 64 }; /* far above the kernel's own indices */

static char *_Atomic names[MOST_NAMES];
static char channel[IFNAMSIZ];

/* At load, because a program may clear its environment. */
__attribute__((constructor)) static void read_channel(void) {
    const char *name = getenv("FSAI_CAN_CHANNEL");
    snprintf(channel, sizeof channel, "%s", name ? name : "");
    names[0] = channel;
}

static bool is_can_name(const char *name) {
    static const char *const prefixes[] = {"can", "vcan", "vxcan", "slcan"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i]))) return true;
    return *channel && !strncmp(name, channel, IFNAMSIZ);
}

/* 0 unless it is a CAN interface's name. */
static int index_of(const char *name) {
    if (strnlen(name, IFNAMSIZ) == IFNAMSIZ || !is_can_name(name)) return 0;
    for (int i = 0; i < MOST_NAMES; i++) {
        if (!names[i]) {
            char *none = NULL, *copy = strdup(name);
            if (!__atomic_compare_exchange_n((char **)&names[i], &none, copy, false,
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
                free(copy);
        }
        if (names[i] && !strcmp(names[i], name)) return FIRST_INDEX + i;
    }
    return channel_index();
}

int channel_index(void) { return FIRST_INDEX; }

bool is_can_index(int index) {
    return index >= FIRST_INDEX && index < FIRST_INDEX + MOST_NAMES && names[index - FIRST_INDEX];
}

EXPORT unsigned if_nametoindex(const char *name) {
    unsigned index = index_of(name);
    return index ? index : NEXT(if_nametoindex)(name);
}

EXPORT char *if_indextoname(unsigned index, char name[IF_NAMESIZE]) {
    if (!is_can_index(index)) return NEXT(if_indextoname)(index, name);
    return strcpy(name, names[index - FIRST_INDEX]);
}

/* False if the request is the kernel's to answer. */
static bool answer(int fd, unsigned request, void *argument) {
    struct ifreq *interface = argument;
    switch (request) {
    case SIOCGIFNAME:
        if (!is_can_index(interface->ifr_ifindex)) return false;
        strcpy(interface->ifr_name, names[interface->ifr_ifindex - FIRST_INDEX]);
        return true;
    case SIOCGIFINDEX:
    case SIOCGIFFLAGS:
    case SIOCGIFMTU:
    case SIOCGIFHWADDR: {
        int index = index_of(interface->ifr_name);
        if (!index) return false;
        if (request == SIOCGIFINDEX) interface->ifr_ifindex = index;
        if (request == SIOCGIFFLAGS) interface->ifr_flags = IFF_UP | IFF_RUNNING | IFF_NOARP;
        if (request == SIOCGIFMTU) interface->ifr_mtu = CAN_MTU;
        if (request == SIOCGIFHWADDR) interface->ifr_hwaddr = (struct sockaddr){ARPHRD_CAN, {0}};
        return true;
    }
    /* A Unix socket keeps no time of its last frame, so these give the time of the call. */
    case SIOCGSTAMP:
        return options_of(fd) && !gettimeofday(argument, NULL);
    case SIOCGSTAMPNS:
        return options_of(fd) && !clock_gettime(CLOCK_REALTIME, argument);
    }
    return false;
}

EXPORT int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return argument && answer(fd, request, argument) ? 0 : NEXT(ioctl)(fd, request, argument);
}
