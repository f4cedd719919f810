/* The library that `fsai can exec` preloads: SocketCAN's raw sockets, on the simulator's bus.
 *
 * The program holds one end of a socket pair, so that read, write, poll, dup and close stay the
 * kernel's. A thread relays between the other end and the simulator (bus.py's LocalBus).
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* its inline wrappers would clash with the functions defined here */

#include <dlfcn.h>
#include <errno.h>
#include <net/if.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/can.h>
#include <linux/can/raw.h>

#define EXPORT __attribute__((visibility("default")))

/* libc's function of this name. */
#define NEXT(name) ({ \
    static __typeof__(name) *_Atomic next; \
    if (!next) next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    next; })

enum { MOST_FILTERS = 512 }; /* the kernel's limit */
enum { OWN_MARK = 6 };       /* a reserved byte, set in a frame that returns to its sender */

/* In shared memory, because a forked child has the same socket. */
struct options {
    bool is_bound;
    int interface;
    int flags[CAN_RAW_JOIN_FILTERS + 1]; /* by option name */
    size_t filter_count;
    struct can_filter filters[MOST_FILTERS];
};

extern pthread_mutex_t relay_lock; /* guards the options and the relays */

int open_relay(int flags);
struct options *options_of(int fd); /* NULL unless fd is a CAN socket */

int channel_index(void);
bool is_can_index(int index);

static inline int fail(int error) {
    errno = error;
    return -1;
}
