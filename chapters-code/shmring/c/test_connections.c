/* Connections and calls between two processes. It exits 0 if all is well. */
#include "shmring.h"

#include <assert.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) assert((call) == SHMRING_OK)

static char sent[3000000];

static void serve(shmring_listener *listener, int socket) {
    shmring_connection *connection;
    shmring_delivery *delivery;
    OK(shmring_accept(listener, SHMRING_FOREVER, &connection));
    while (shmring_get(connection, SHMRING_FOREVER, &delivery) == SHMRING_OK) {
        size_t length;
        void *bytes = shmring_part(delivery, 0, &length);
        OK(shmring_put(connection, bytes, length, SHMRING_FOREVER));
        shmring_free_delivery(delivery);
    }
    shmring_close_connection(connection);

    shmring_responder *responder;
    shmring_message request;
    OK(shmring_join_responder(socket, SHMRING_FOREVER, &responder));
    while (shmring_next_request(responder, SHMRING_FOREVER, &request) == SHMRING_OK)
        OK(shmring_reply(responder, request.kind + 1, request.bytes, request.length));
    shmring_close_responder(responder);
}

static void converse(const char *path) {
    shmring_connection *connection;
    struct pollfd readable = {.events = POLLIN};
    OK(shmring_connect(path, &connection));
    OK(shmring_watch(connection, &readable.fd));
    for (size_t length = 0, got; length < sizeof sent; length = 3 * length + 1) {
        shmring_delivery *delivery;
        assert(poll(&readable, 1, 0) == 0);
        OK(shmring_put(connection, sent, length, SHMRING_FOREVER));
        assert(poll(&readable, 1, -1) == 1);
        OK(shmring_get(connection, 0, &delivery));
        assert(memcmp(shmring_part(delivery, 0, &got), sent, length) == 0 && got == length);
        assert(shmring_part(delivery, 1, &got) == NULL);
        shmring_free_delivery(delivery);
    }
    shmring_close_connection(connection);
}

static void call(int socket) {
    shmring_caller *caller;
    shmring_message reply;
    OK(shmring_create_caller(socket, 1024, 1000, &caller));
    for (uint32_t n = 0; n <= 512; n++) {
        int status = shmring_call(caller, n, sent + n, n, 0, &reply);
        OK(status == SHMRING_TIMED_OUT ? shmring_late_reply(caller, SHMRING_FOREVER, &reply) : status);
        assert(reply.kind == n + 1 && reply.length == n && !memcmp(reply.bytes, sent + n, n));
    }
    assert(shmring_call(caller, 0, sent, 513, 0, &reply) == SHMRING_TOO_LARGE);
    assert(strstr(shmring_last_error(), "area_bytes = 2048"));
    shmring_close_caller(caller);
}

int main(void) {
    int ends[2], ending;
    shmring_listener *listener;
    for (size_t i = 0; i < sizeof sent; i++) sent[i] = (char)(i % 251);
    OK(shmring_listen("socket", 0, &listener));
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        serve(listener, ends[1]);
        return 0;
    }
    close(ends[1]);
    converse("socket");
    call(ends[0]);
    assert(wait(&ending) > 0 && ending == 0);
    shmring_close_listener(listener);
    assert(access("socket", F_OK) != 0);
    return 0;
}
