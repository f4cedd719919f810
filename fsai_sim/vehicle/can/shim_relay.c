/* A thread for each CAN socket: it finds the simulator, and carries and filters the frames. */
#include "shim.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <time.h>

enum { MOST_SOCKETS = 256, MOST_AT_ONCE = 1000, RETRY_MS = 20 };

static struct relay {
    _Atomic ino_t inode; /* of the program's end, the same in every dup; 0 in a free slot */
    dev_t device;
    int pair, bus; /* our end of the pair; the simulator's socket, or -1 */
    struct options *options;
    bool has_warned;
} relays[MOST_SOCKETS];
static _Atomic int slots_used;
static pid_t process;
static struct sockaddr_un bus_address = {.sun_family = AF_UNIX};
pthread_mutex_t relay_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&relay_lock); }
static void unlock(void) { pthread_mutex_unlock(&relay_lock); }

/* Takes no lock: every recv of the program comes here, perhaps from a signal handler. */
struct options *options_of(int fd) {
    struct stat file;
    if (!slots_used || fstat(fd, &file) || !S_ISSOCK(file.st_mode)) return NULL;
    for (struct relay *relay = relays; relay < relays + slots_used; relay++)
        if (relay->inode == file.st_ino && relay->device == file.st_dev) return relay->options;
    return NULL;
}

static bool passes(const struct options *options, canid_t id) {
    size_t matches = 0;
    for (size_t i = 0; i < options->filter_count; i++) {
        struct can_filter filter = options->filters[i];
        bool is_equal = !((id ^ filter.can_id) & filter.can_mask & ~CAN_INV_FILTER);
        matches += is_equal != !!(filter.can_id & CAN_INV_FILTER);
    }
    return matches && (!options->flags[CAN_RAW_JOIN_FILTERS] || matches == options->filter_count);
}

/* Never blocks: as on a real bus, a full queue loses frames. */
static void put(int fd, const void *frame) { send(fd, frame, CAN_MTU, MSG_DONTWAIT | MSG_NOSIGNAL); }

/* The packet's whole size; 0 at the end, -1 if there is none now. */
static ssize_t take(int fd, struct can_frame *frame) {
    ssize_t size;
    do size = NEXT(recv)(fd, frame, CAN_MTU, MSG_DONTWAIT | MSG_TRUNC);
    while (size < 0 && errno == ECONNRESET); /* comes once, ahead of the peer's last frames */
    return size;
}

static void deliver(struct relay *relay, struct can_frame *frame, bool is_own) {
    ((char *)frame)[OWN_MARK] = is_own;
    if (relay->options->is_bound && passes(relay->options, frame->can_id)) put(relay->pair, frame);
}

static void carry_out(struct relay *relay) {
    const int *flags = relay->options->flags;
    struct can_frame frame;
    ssize_t size;
    for (int i = 0; i < MOST_AT_ONCE && (size = take(relay->pair, &frame)) > 0; i++) {
        if (size == CAN_MTU && frame.can_dlc <= CAN_MAX_DLEN) {
            if (relay->bus >= 0) put(relay->bus, &frame);
            if (flags[CAN_RAW_LOOPBACK] && flags[CAN_RAW_RECV_OWN_MSGS]) deliver(relay, &frame, true);
        } else if (!relay->has_warned) {
            relay->has_warned = true;
            dprintf(2, "fsai can exec: dropped a write of %zd bytes: the bus takes a struct "
                       "can_frame of 16, with up to 8 of data\n", size);
        }
    }
}

static void carry_in(struct relay *relay) {
    struct can_frame frame;
    for (int i = 0; i < MOST_AT_ONCE && take(relay->bus, &frame) == CAN_MTU; i++)
        deliver(relay, &frame, false);
}

static void join_bus(struct relay *relay) {
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(bus_address.sun_path + 1);
    relay->bus = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (relay->bus >= 0 && connect(relay->bus, (struct sockaddr *)&bus_address, size)) {
        close(relay->bus);
        relay->bus = -1;
    }
}

static void leave_bus(struct relay *relay) {
    if (relay->bus >= 0) close(relay->bus);
    relay->bus = -1;
}

/* A file lock lets one process relay for a socket. A forked child's turn comes when that ends. */
static bool await_turn(int pair) {
    return !fcntl(pair, F_SETLKW, &(struct flock){.l_type = F_WRLCK});
}

static void *run(void *argument) {
    struct relay *relay = argument;
    short ended = await_turn(relay->pair) ? 0 : POLLNVAL;
    while (!ended) {
        struct pollfd ends[] = {{relay->pair, POLLIN | POLLRDHUP, 0}, {relay->bus, POLLIN, 0}};
        poll(ends, 2, relay->bus < 0 ? RETRY_MS : -1);
        ended = ends[0].revents & (POLLRDHUP | POLLHUP | POLLNVAL);
        lock();
        if (ends[1].revents & POLLNVAL) relay->bus = -1; /* the program closed every descriptor */
        if (ends[1].revents & POLLIN) carry_in(relay);
        if (ends[1].revents & POLLHUP) leave_bus(relay);
        if (relay->bus < 0) join_bus(relay);
        if (ends[0].revents & POLLIN) carry_out(relay);
        unlock();
    }
    lock();
    leave_bus(relay);
    if (!(ended & POLLNVAL)) close(relay->pair);
    relay->inode = 0;
    munmap(relay->options, sizeof *relay->options);
    unlock();
    return NULL;
}

/* With every signal blocked, so that they all go to the program's own threads. */
static int start(struct relay *relay) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, relay);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? error : pthread_detach(thread);
}

static int open_in(struct relay *relay, int flags) {
    int ends[2];
    struct stat file;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | flags, 0, ends)) return -1;
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    fstat(ends[0], &file);
    struct options *options =
        mmap(NULL, sizeof *options, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (options != MAP_FAILED) {
        options->filter_count = options->flags[CAN_RAW_LOOPBACK] = 1; /* a zero mask passes all */
        *relay = (struct relay){.device = file.st_dev, .pair = ends[1], .options = options};
        await_turn(relay->pair);
        join_bus(relay);
        if (!start(relay)) {
            relay->inode = file.st_ino;
            return ends[0];
        }
        leave_bus(relay);
        munmap(options, sizeof *options);
    }
    close(ends[0]);
    close(ends[1]);
    return fail(ENOMEM);
}

int open_relay(int flags) {
    lock();
    int slot = 0;
    while (slot < slots_used && relays[slot].inode) slot++;
    if (slot == slots_used && slot < MOST_SOCKETS) slots_used++;
    int fd = slot < MOST_SOCKETS ? open_in(&relays[slot], flags) : fail(EMFILE);
    unlock();
    return fd;
}

static void resume_in_child(void) {
    process = getpid();
    for (struct relay *relay = relays; relay < relays + slots_used; relay++) {
        if (!relay->inode) continue;
        leave_bus(relay);
        start(relay);
    }
    unlock();
}

__attribute__((constructor)) static void load(void) {
    const char *address = getenv("FSAI_CAN_ADDRESS");
    snprintf(bus_address.sun_path + 1, sizeof bus_address.sun_path - 1, "%s", address ? address : "");
    process = getpid();
    pthread_atfork(lock, unlock, resume_in_child);
}

/* A program may write a frame and exit at once. The wait is bounded for a signal handler's sake. */
__attribute__((destructor)) static void flush(void) {
    if (!slots_used || process != getpid()) return; /* a child of vfork has its parent's memory */
    struct timespec deadline = {time(NULL) + 2, 0};
    if (pthread_mutex_timedlock(&relay_lock, &deadline)) return;
    for (struct relay *relay = relays; relay < relays + slots_used; relay++)
        if (relay->inode && relay->bus >= 0) carry_out(relay);
    unlock();
}

EXPORT void _exit(int status) {
    flush();
    _Exit(status);
}
