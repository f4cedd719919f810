/* The socket calls whose answers differ between a CAN socket and the pair that stands for it. */
#include "shim.h"

static void copy_out(void *to, socklen_t *room, const void *from, socklen_t size) {
    memcpy(to, from, *room < size ? *room : size);
    *room = size;
}

static void tell_address(int interface, void *to, socklen_t *room) {
    struct sockaddr_can address = {.can_family = AF_CAN, .can_ifindex = interface};
    copy_out(to, room, &address, sizeof address);
}

static bool is_flag(int name) { return name >= CAN_RAW_ERR_FILTER && name <= CAN_RAW_JOIN_FILTERS; }

EXPORT int socket(int domain, int type, int protocol) {
    if (domain != PF_CAN) return NEXT(socket)(domain, type, protocol);
    int flags = type & (SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (type == (SOCK_RAW | flags) && protocol == CAN_RAW) return open_relay(flags);
    /* Not passed on to the kernel, where it might reach a real car. */
    dprintf(2, "fsai can exec: only CAN_RAW sockets are served, not BCM, ISO-TP or J1939\n");
    return fail(EPROTONOSUPPORT);
}

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
    struct options *options = options_of(fd);
    if (!options) return NEXT(bind)(fd, address, size);
    const struct sockaddr_can *can = (const void *)address.__sockaddr__;
    if (!can || size < 2 * sizeof(int) || can->can_family != AF_CAN) return fail(EINVAL);
    if (can->can_ifindex && !is_can_index(can->can_ifindex)) return fail(ENODEV);
    pthread_mutex_lock(&relay_lock);
    options->interface = can->can_ifindex;
    options->is_bound = true;
    pthread_mutex_unlock(&relay_lock);
    return 0;
}

EXPORT int getsockname(int fd, __SOCKADDR_ARG address, socklen_t *size) {
    struct options *options = options_of(fd);
    if (!options) return NEXT(getsockname)(fd, address, size);
    tell_address(options->interface, address.__sockaddr__, size);
    return 0;
}

EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
    struct options *options = level == SOL_CAN_RAW ? options_of(fd) : NULL;
    if (!options) return NEXT(setsockopt)(fd, level, name, value, size);
    bool is_filter = name == CAN_RAW_FILTER;
    if (!is_filter && !is_flag(name)) return fail(ENOPROTOOPT);
    if (is_filter ? size % sizeof(struct can_filter) || size > sizeof options->filters
                  : size != sizeof(int))
        return fail(EINVAL);
    if (size && !value) return fail(EFAULT);
    pthread_mutex_lock(&relay_lock);
    if (size) memcpy(is_filter ? (void *)options->filters : &options->flags[name], value, size);
    if (is_filter) options->filter_count = size / sizeof(struct can_filter);
    pthread_mutex_unlock(&relay_lock);
    return 0;
}

EXPORT int getsockopt(int fd, int level, int name, void *value, socklen_t *size) {
    bool is_kind =
        level == SOL_SOCKET && (name == SO_DOMAIN || name == SO_TYPE || name == SO_PROTOCOL);
    struct options *options = is_kind || level == SOL_CAN_RAW ? options_of(fd) : NULL;
    if (!options) return NEXT(getsockopt)(fd, level, name, value, size);
    if (is_kind) {
        int kind = name == SO_DOMAIN ? AF_CAN : name == SO_TYPE ? SOCK_RAW : CAN_RAW;
        copy_out(value, size, &kind, sizeof kind);
    } else if (name == CAN_RAW_FILTER) {
        socklen_t room = *size;
        copy_out(value, size, options->filters, options->filter_count * sizeof(struct can_filter));
        if (*size > room) return fail(ERANGE);
    } else if (is_flag(name)) {
        copy_out(value, size, &options->flags[name], sizeof(int));
    } else {
        return fail(ENOPROTOOPT);
    }
    return 0;
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    struct options *options = options_of(fd);
    if (!options) return NEXT(recvmsg)(fd, message, flags);
    /* Read now: another thread may close the socket during the wait. */
    int interface = options->interface ? options->interface : channel_index();
    socklen_t room = message->msg_namelen;
    ssize_t size = NEXT(recvmsg)(fd, message, flags);
    message->msg_namelen = room;
    if (size <= 0) return size;
    if (message->msg_name) tell_address(interface, message->msg_name, &message->msg_namelen);
    if (message->msg_iovlen && message->msg_iov->iov_len > OWN_MARK) {
        char *frame = message->msg_iov->iov_base;
        if (frame[OWN_MARK]) message->msg_flags |= MSG_CONFIRM | MSG_DONTROUTE;
        frame[OWN_MARK] = 0;
    }
    return size;
}

EXPORT ssize_t recvfrom(int fd, void *to, size_t room, int flags, __SOCKADDR_ARG address,
                        socklen_t *address_size) {
    if (!options_of(fd)) return NEXT(recvfrom)(fd, to, room, flags, address, address_size);
    struct iovec part = {to, room};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (address_size) message.msg_name = address.__sockaddr__, message.msg_namelen = *address_size;
    ssize_t size = recvmsg(fd, &message, flags);
    if (address_size) *address_size = message.msg_namelen;
    return size;
}

EXPORT ssize_t recv(int fd, void *to, size_t room, int flags) {
    if (!options_of(fd)) return NEXT(recv)(fd, to, room, flags);
    return recvfrom(fd, to, room, flags, NULL, NULL);
}

/* What recvfrom becomes in a program built with _FORTIFY_SOURCE, as Ubuntu's are. */
EXPORT ssize_t __recvfrom_chk(int fd, void *to, size_t room, size_t buffer_size, int flags,
                              __SOCKADDR_ARG address, socklen_t *address_size) {
    if (room > buffer_size) abort();
    return recvfrom(fd, to, room, flags, address, address_size);
}
