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

static struct { char *bytes; uint32_t length; } values[KEYS];

int main(int argc, char **argv) {
    if (argc != 2) return 1;
    int client = accept(listen_at(argv[1]), NULL, NULL);
    for (struct request it; recv(client, &it, sizeof it, MSG_WAITALL) > 0;) {
        if (it.verb == PUT) {
            values[it.key].bytes = realloc(values[it.key].bytes, it.length + 1);
            values[it.key].length = it.length;
            if (it.length) recv(client, values[it.key].bytes, it.length, MSG_WAITALL);
        }
        struct reply reply = {OK, it.verb == PUT ? 0 : values[it.key].length};
        send(client, &reply, sizeof reply, 0);
        send(client, values[it.key].bytes, reply.length, 0);
    }
}
