#include <linux/futex.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Reading or assigning an _Atomic variable is a sequentially consistent load or store.
struct mailbox {
    _Atomic uint32_t request, server_asleep, question;
    _Alignas(64) _Atomic uint32_t reply;
    _Atomic uint32_t client_asleep;
    _Alignas(65536) _Atomic uint32_t answer;
};

// Sleeps for up to a quarter of a second, unless the word no longer holds `expected`.
void futex_wait(_Atomic uint32_t *word, uint32_t expected) {
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &(struct timespec){0, 250000000});
}

void futex_wake(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE, 1); }

// Only the peer has this pipe's other end, which the kernel closes if it dies.
int gone(int lifeline) { return poll(&(struct pollfd){.fd = lifeline}, 1, 0) > 0; }

int main(int argc, char **argv) {
    if (argc != 3) return 1;
    struct mailbox *mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    if (mailbox == MAP_FAILED) return 1;
    puts("ready");
    fflush(stdout);
    for (;;) {
        uint32_t answered = mailbox->reply;
        while (mailbox->request == answered) {}
        mailbox->answer = 3 * mailbox->question;
        mailbox->reply = mailbox->request;
    }
}
