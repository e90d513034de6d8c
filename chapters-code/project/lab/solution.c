// The model solution to the project.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PUT = 1, GET, SHARE, OK = 0, ABSENT, KEYS = 256, LARGEST = 8 << 20 };

// x86-64 and ARM both put the least significant byte first.
struct request { uint32_t verb, key, length; };
struct reply { uint32_t status, length; };

static int listen_at(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0) exit(1);
    listen(listener, 128);
    puts("ready");
    fflush(stdout);
    return listener;
}

enum { MOST_CLIENTS = 128, ENOUGH = 65536 };

// `file` is made at a value's first SHARE. In both structures, 0 means no descriptor.
static struct value { char *bytes; uint32_t length; int file; } values[KEYS];
struct buffer { char *bytes; size_t start, end, room; };
static struct client { struct buffer arrived, unsent; int attached; } clients[MOST_CLIENTS];

static size_t held(struct buffer *it) { return it->end - it->start; }

static char *room_for(struct buffer *it, size_t count) {
    if (it->end + count > it->room) {
        if (it->start) memmove(it->bytes, it->bytes + it->start, held(it));
        it->end -= it->start;
        it->start = 0;
        if (it->end + count > it->room / 2) it->room = 2 * (it->end + count);
        if (!(it->bytes = realloc(it->bytes, it->room))) exit(1);
    }
    return it->bytes + it->end;
}

static void append(struct buffer *it, const void *bytes, size_t count) {
    memcpy(room_for(it, count), bytes, count);
    it->end += count;
}

static int file_for(struct value *it) {
    if (!it->file) {
        it->file = memfd_create("value", MFD_ALLOW_SEALING);
        if (write(it->file, it->bytes, it->length) != it->length) exit(1);
        fcntl(it->file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW);
    }
    return it->file;
}

// Returns 1 if it took one, 0 if it cannot yet, and -1 for a bad one.
static int take_request(struct client *client) {
    struct request it;
    if (held(&client->arrived) < sizeof it || held(&client->unsent) > ENOUGH) return 0;
    char *next = client->arrived.bytes + client->arrived.start;
    memcpy(&it, next, sizeof it);
    if (it.verb < PUT || it.verb > SHARE || it.key >= KEYS) return -1;
    if (it.length > (it.verb == PUT ? LARGEST : 0)) return -1;
    if (held(&client->arrived) < sizeof it + it.length) return 0;
    // A descriptor rides on a call's first byte, so its reply has to come first.
    if (it.verb == SHARE && held(&client->unsent)) return 0;
    struct value *value = &values[it.key];
    if (it.verb == PUT) {
        if (value->file) close(value->file);
        *value = (struct value){realloc(value->bytes, it.length + 1), it.length, 0};
        memcpy(value->bytes, next + sizeof it, it.length);
    }
    struct reply reply = {value->bytes ? OK : ABSENT, it.verb == PUT ? 0 : value->length};
    append(&client->unsent, &reply, sizeof reply);
    if (value->bytes && it.verb == GET) append(&client->unsent, value->bytes, value->length);
    if (value->bytes && it.verb == SHARE) client->attached = dup(file_for(value));
    client->arrived.start += sizeof it + it.length;
    return 1;
}

static ssize_t send_some(int connection, struct client *client) {
    struct iovec bytes = {client->unsent.bytes + client->unsent.start, held(&client->unsent)};
    union { struct cmsghdr header; char room[CMSG_SPACE(sizeof(int))]; } rights = {
        .header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &client->attached, sizeof(int));
    struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1, .msg_control = &rights};
    message.msg_controllen = client->attached ? sizeof rights : 0;
    return sendmsg(connection, &message, MSG_NOSIGNAL);
}

// Returns 0 when the connection is finished with.
static int attend(int connection, struct client *client) {
    if (!held(&client->unsent)) {
        ssize_t got = recv(connection, room_for(&client->arrived, ENOUGH), ENOUGH, 0);
        if (got <= 0) return got < 0 && errno == EAGAIN;
        client->arrived.end += got;
    }
    for (int taken;;) {
        while ((taken = take_request(client)) > 0) {}
        if (taken < 0 || !held(&client->unsent)) return taken == 0;
        ssize_t sent = send_some(connection, client);
        if (sent < 0) return errno == EAGAIN;
        client->unsent.start += sent;
        if (client->attached) close(client->attached);
        client->attached = 0;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 1;
    struct pollfd ends[MOST_CLIENTS] = {{listen_at(argv[1]), POLLIN, 0}};
    for (int count = 1;;) {
        ends[0].events = count < MOST_CLIENTS ? POLLIN : 0;
        poll(ends, count, -1);
        for (int i = count - 1; i > 0; i--) {
            struct client *it = &clients[i];
            if (!ends[i].revents || attend(ends[i].fd, it)) {
                ends[i].events = held(&it->unsent) ? POLLOUT : POLLIN;
                continue;
            }
            close(ends[i].fd);
            if (it->attached) close(it->attached);
            free(it->arrived.bytes);
            free(it->unsent.bytes);
            ends[i] = ends[--count]; // the last takes its place
            *it = clients[count];
        }
        if (ends[0].revents) {
            int connection = accept4(ends[0].fd, NULL, NULL, SOCK_NONBLOCK);
            clients[count] = (struct client){0};
            ends[count] = (struct pollfd){connection, POLLIN, 0};
            count += connection >= 0;
        }
    }
}
