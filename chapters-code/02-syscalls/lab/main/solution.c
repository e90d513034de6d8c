// The model solution to chapter 2's main lab.

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 65536, LONGEST_PREFIX = 24 };

static void write_all(const char *data, size_t left) {
    while (left > 0) {
        ssize_t taken = write(1, data, left);
        if (taken >= 0) {
            data += taken;
            left -= taken;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = 1, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            exit(errno == EPIPE ? 3 : 1);
        }
    }
}

int main(void) {
    static char input[BLOCK], output[BLOCK + LONGEST_PREFIX];
    signal(SIGPIPE, SIG_IGN);
    long number = 0;
    int in_line = 0;
    ssize_t got;
    while ((got = read(0, input, sizeof input)) > 0) {
        size_t used = 0;
        for (ssize_t i = 0; i < got; i++) {
            if (!in_line) used += sprintf(output + used, "%ld ", ++number);
            output[used++] = input[i];
            in_line = input[i] != '\n';
            if (used >= BLOCK || i == got - 1) {
                write_all(output, used);
                used = 0;
            }
        }
    }
    return got < 0;
}
