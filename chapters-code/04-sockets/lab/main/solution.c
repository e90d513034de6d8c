// The model solution to chapter 4's main lab.

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LIMIT = 1000000 };

// x86-64 and ARM both put the least significant byte first.
static struct { uint32_t length; char body[LIMIT]; } message;

static void reverse(char *bytes, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        char first = bytes[i];
        bytes[i] = bytes[count - 1 - i];
        bytes[count - 1 - i] = first;
    }
}

static int receive_all(int client, char *to, size_t left) {
    for (ssize_t got; left > 0; to += got, left -= got)
        if ((got = recv(client, to, left, 0)) <= 0) return 0;
    return 1;
}

static int send_all(int client, const char *from, size_t left) {
    for (ssize_t taken; left > 0; from += taken, left -= taken)
        if ((taken = send(client, from, left, MSG_NOSIGNAL)) < 0) return 0;
    return 1;
}

static void serve(int client) {
    while (receive_all(client, (char *)&message.length, 4) && message.length <= LIMIT &&
           receive_all(client, message.body, message.length)) {
        reverse(message.body, message.length);
        if (!send_all(client, (char *)&message, 4 + message.length)) return;
    }
}

int main(void) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = 0};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    if (bind(listener, (struct sockaddr *)&address, size) < 0) return 1;
    listen(listener, 128);
    getsockname(listener, (struct sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (;;) {
        int client = accept(listener, NULL, NULL);
        if (client < 0) continue;
        serve(client);
        close(client);
    }
}
