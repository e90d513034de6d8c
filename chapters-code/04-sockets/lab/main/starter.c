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

static void serve(int client) {
    while (recv(client, &message.length, 4, 0) > 0) {
        recv(client, message.body, message.length, 0);
        reverse(message.body, message.length);
        send(client, &message.length, 4, 0);
        send(client, message.body, message.length, 0);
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
    serve(accept(listener, NULL, NULL));
}
