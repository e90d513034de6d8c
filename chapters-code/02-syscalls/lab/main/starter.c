#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    long number = 0;
    int in_line = 0;
    char byte, prefix[24];
    while (read(0, &byte, 1) == 1) {
        if (!in_line && write(1, prefix, sprintf(prefix, "%ld ", ++number)) < 0) return 1;
        if (write(1, &byte, 1) < 0) return 1;
        in_line = byte != '\n';
    }
    return 0;
}
