// The model solution to chapter 3's main lab.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char input[1000000], arrived[4 + 100000];

// Returns how many bytes are left, which it has moved to the front.
static size_t print_whole_frames(size_t held) {
    char *next = arrived;
    for (uint32_t length; held >= 4; next += 4 + length, held -= 4 + length) {
        memcpy(&length, next, 4); // x86-64 and ARM both put the least significant first
        if (held - 4 < length) break;
        fwrite(next + 4, 1, length, stdout);
        putchar('\n');
    }
    memmove(arrived, next, held);
    return held;
}

static void finish_with(struct pollfd *end) {
    close(end->fd);
    end->fd = -1; // which poll passes over
}

int main(int argc, char **argv) {
    int to_child[2], from_child[2];
    if (argc < 2 || pipe(to_child) < 0 || pipe(from_child) < 0) return 1;
    pid_t child = fork();
    if (child == 0) {
        dup2(to_child[0], 0);
        dup2(from_child[1], 1);
        close(to_child[0]);
        close(to_child[1]);
        close(from_child[0]);
        close(from_child[1]);
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    close(to_child[0]);
    close(from_child[1]);
    signal(SIGPIPE, SIG_IGN);
    fcntl(to_child[1], F_SETFL, O_NONBLOCK);

    size_t size = fread(input, 1, sizeof input, stdin), sent = 0, held = 0;
    struct pollfd ends[] = {{to_child[1], POLLOUT, 0}, {from_child[0], POLLIN, 0}};
    while (ends[0].fd >= 0 || ends[1].fd >= 0) {
        if (poll(ends, 2, -1) < 0) continue;
        if (ends[0].revents) {
            ssize_t taken = write(ends[0].fd, input + sent, size - sent);
            if (taken > 0) sent += taken;
            if (sent == size || (taken < 0 && errno == EPIPE)) finish_with(&ends[0]);
        }
        if (ends[1].revents) {
            ssize_t got = read(ends[1].fd, arrived + held, sizeof arrived - held);
            if (got > 0) held = print_whole_frames(held + got);
            else finish_with(&ends[1]);
        }
    }
    int status;
    waitpid(child, &status, 0);
    return held > 0 || status != 0 ? 3 : 0;
}
