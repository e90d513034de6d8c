#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct slot { uint8_t length; char text[63]; };

struct ring {
    _Atomic uint32_t head;
    _Alignas(64) _Atomic uint32_t tail;
    _Alignas(65536) struct slot slots[1024]; // the first `capacity` of them are used
};

static uint32_t capacity;
static int lifeline;

int gone(void) { return poll(&(struct pollfd){.fd = lifeline}, 1, 0) > 0; }

// You will want atomic_load_explicit and atomic_store_explicit, with memory_order_acquire
// and memory_order_release.

// Returns 0 if the ring is full and the consumer has gone, and otherwise 1.
static int push(struct ring *ring, const struct slot *message) {
    return 0;
}

// Returns 0 if the ring is empty and the producer has gone, and otherwise 1.
static int pop(struct ring *ring, struct slot *message) {
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 5) return 1;
    lifeline = atoi(argv[2]);
    capacity = atoi(argv[3]);
    struct ring *ring =
        mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    if (ring == MAP_FAILED) return 1;
    puts("ready");
    fflush(stdout);
    struct slot message;
    if (strcmp(argv[4], "produce") == 0) {
        for (char line[sizeof message.text + 2]; fgets(line, sizeof line, stdin);) {
            message.length = strcspn(line, "\n");
            memcpy(message.text, line, message.length);
            if (!push(ring, &message)) return 3;
        }
    } else {
        while (pop(ring, &message)) printf("%.*s\n", message.length, message.text);
    }
}
