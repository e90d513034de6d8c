/* Mistakes, threads and signals. It exits 0 if all is well. */
#include "shmring.h"

#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define OK(call) assert((call) == SHMRING_OK)

static shmring_producer *producer;
static shmring_consumer *consumer;

static void open_ring(void) {
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    OK(shmring_create(ends[0], 8, 128, 0, &producer));
    OK(shmring_join(ends[1], 0, &consumer));
    assert(fcntl(ends[0], F_GETFD) & fcntl(ends[1], F_GETFD) & FD_CLOEXEC);
}

static int borrow(uint64_t timeout_ns) {
    const void *bytes;
    uint32_t kind;
    size_t length;
    return shmring_borrow(consumer, timeout_ns, &kind, &bytes, &length);
}

static void *wait_until_closed(void *unused) {
    int status;
    while ((status = borrow(SHMRING_FOREVER)) == SHMRING_MISUSED) continue;
    assert(status == SHMRING_CLOSED);
    return unused;
}

static void *intrude(void *unused) {
    assert(shmring_send(producer, 0, "", 0, 0) == SHMRING_MISUSED);
    assert(strstr(shmring_last_error(), "another thread"));
    return unused;
}

static void stop(int signal) {
    (void)signal;
    shmring_stop_consumer(consumer);
}

/* By now this thread's destructors have run. */
static void fail_at_exit(void) {
    assert(shmring_send(NULL, 0, "", 0, 0) == SHMRING_MISUSED);
    assert(strstr(shmring_last_error(), "NULL"));
}

int main(void) {
    pthread_t thread;
    shmring_connection *connection;
    void *room;
    atexit(fail_at_exit);
    assert(shmring_join(999, 0, &consumer) == SHMRING_REFUSED);
    assert(shmring_connect(NULL, &connection) == SHMRING_MISUSED);
    assert(shmring_connect("nowhere", &connection) == SHMRING_SYSTEM_ERROR);

    open_ring();
    OK(shmring_send(producer, 0, NULL, 0, 0));
    assert(shmring_send(producer, 0, NULL, 1, 0) == SHMRING_MISUSED);
    assert(shmring_reserve(producer, SIZE_MAX, 0, &room) == SHMRING_TOO_LARGE);
    OK(shmring_reserve(producer, 8, 0, &room));
    pthread_create(&thread, NULL, intrude, NULL);
    pthread_join(thread, NULL);
    OK(borrow(0));
    shmring_release(consumer);

    pthread_create(&thread, NULL, wait_until_closed, NULL);
    while (borrow(0) != SHMRING_MISUSED) usleep(1000);
    shmring_close_consumer(consumer);
    pthread_join(thread, NULL);
    shmring_close_producer(producer);

    open_ring();
    signal(SIGALRM, stop);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
    assert(borrow(SHMRING_FOREVER) == SHMRING_CLOSED);
    shmring_close_consumer(consumer);
    shmring_close_producer(producer);
    return 0;
}
