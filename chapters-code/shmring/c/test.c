/* A ring between two processes, as the first edition wrote it. It exits 0 if all is well. */
#include "shmring.h"

#include <assert.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGES = 10000, LONGEST = 512 };

static void produce(int socket) {
    shmring_producer *ring;
    unsigned char bytes[LONGEST + 1];
    assert(shmring_create(socket, 8, 2 * LONGEST, 1000, &ring) == SHMRING_OK);
    assert(shmring_send(ring, 0, bytes, LONGEST + 1, 0) == SHMRING_TOO_LARGE);
    for (uint32_t n = 0; n < MESSAGES; n++) {
        size_t length = n % (LONGEST + 1);
        void *room = bytes;
        if (n % 2) assert(shmring_reserve(ring, length, SHMRING_FOREVER, &room) == SHMRING_OK);
        memset(room, n % 256, length);
        if (n % 2) {
            shmring_commit(ring, n);
            shmring_publish(ring);
        } else {
            assert(shmring_send(ring, n, bytes, length, SHMRING_FOREVER) == SHMRING_OK);
        }
    }
    shmring_close_producer(ring);
}

static void consume(int socket) {
    shmring_consumer *ring;
    const void *bytes;
    uint32_t kind;
    size_t length;
    assert(shmring_join(socket, SHMRING_FOREVER, &ring) == SHMRING_OK);
    for (uint32_t n = 0; n < MESSAGES; n++) {
        assert(shmring_borrow(ring, SHMRING_FOREVER, &kind, &bytes, &length) == SHMRING_OK);
        assert(kind == n && length == n % (LONGEST + 1));
        for (size_t i = 0; i < length; i++) assert(((const unsigned char *)bytes)[i] == n % 256);
        shmring_release(ring);
    }
    assert(shmring_borrow(ring, SHMRING_FOREVER, &kind, &bytes, &length) == SHMRING_PEER_GONE);
    shmring_close_consumer(ring);
}

int main(void) {
    int ends[2], ending;
    shmring_producer *producer = NULL;
    shmring_consumer *consumer = NULL;

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(shmring_join(ends[0], 1000, &consumer) == SHMRING_TIMED_OUT);
    assert(shmring_create(ends[1], 3, 128, 0, &producer) == SHMRING_REFUSED);
    assert(strstr(shmring_last_error(), "power of two"));
    assert(shmring_join(-1, 0, &consumer) == SHMRING_REFUSED);
    shmring_close_producer(producer);
    shmring_close_consumer(consumer);

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(shmring_create_portable(ends[0], 2, 128, 0, &producer) == SHMRING_OK);
    assert(shmring_join_portable(ends[1], 0, &consumer) == SHMRING_OK);
    shmring_close_producer(producer);
    shmring_close_consumer(consumer);

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        produce(ends[1]);
        return 0;
    }
    close(ends[1]);
    consume(ends[0]);
    assert(wait(&ending) > 0 && ending == 0);
    return 0;
}
