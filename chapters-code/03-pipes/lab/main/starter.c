#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char input[1000000], frame[100000];

int main(int argc, char **argv) {
    int to_child[2], from_child[2]; // [0] is the end for reading, and [1] for writing
    if (argc < 2 || pipe(to_child) < 0 || pipe(from_child) < 0) return 1;
    if (fork() == 0) {
        dup2(to_child[0], 0);
        dup2(from_child[1], 1);
        close(to_child[0]);
        close(from_child[1]);
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    close(from_child[1]);

    size_t size = fread(input, 1, sizeof input, stdin);
    if (write(to_child[1], input, size) < 0) return 1;
    uint32_t length; // x86-64 and ARM both put the least significant byte first
    while (read(from_child[0], &length, 4) > 0 && length <= sizeof frame) {
        fwrite(frame, 1, read(from_child[0], frame, length), stdout);
        putchar('\n');
    }
    return 0;
}
