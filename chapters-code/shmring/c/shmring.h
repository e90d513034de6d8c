/* Messages between two processes, through shared memory.
 *
 * `make install PREFIX=...` here, then build with `pkg-config --cflags --libs shmring`.
 * The book's appendix on shmring describes the behaviour.
 *
 * Each kind of handle has a `stop` and a `close`, and both accept NULL. Either makes a call
 * that is waiting, in any thread, return SHMRING_CLOSED. A signal handler may call `stop`,
 * and the handle must still be closed. After `close`, start no other call on it.
 */
#ifndef SHMRING_H
#define SHMRING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions that return int return. */
enum {
    SHMRING_OK = 0,
    SHMRING_TIMED_OUT = 1,
    SHMRING_PEER_GONE = 2,
    SHMRING_TOO_LARGE = 3,
    SHMRING_REFUSED = 4,
    SHMRING_CORRUPT = 5,
    SHMRING_SYSTEM_ERROR = 6,
    SHMRING_CLOSED = 7,
    SHMRING_MISUSED = 8 /* a NULL, a call out of turn, a second thread, or a forked child */
};

/* As a timeout, wait for ever. As spin_ns, never sleep. */
#define SHMRING_FOREVER UINT64_MAX

/* This thread's last failure in words, valid until its next. */
const char *shmring_last_error(void);

/* ---- Connections: two-way, up to 2 GiB a message, for any threads and forked children. */

typedef struct shmring_listener shmring_listener;
typedef struct shmring_connection shmring_connection;
typedef struct shmring_delivery shmring_delivery;

/* Only your own user can connect, unless any_user is set. On Linux, "@name" needs no file. */
int shmring_listen(const char *path, int any_user, shmring_listener **listener);
int shmring_accept(shmring_listener *, uint64_t timeout_ns, shmring_connection **connection);
int shmring_connect(const char *path, shmring_connection **connection);

int shmring_put(shmring_connection *, const void *bytes, size_t length, uint64_t timeout_ns);
int shmring_get(shmring_connection *, uint64_t timeout_ns, shmring_delivery **delivery);

/* What shmring_put sent is part 0. Rust and Python can send more. NULL is past the last.
 * The bytes are yours until the delivery is freed, even if the connection is closed. */
void *shmring_part(const shmring_delivery *, size_t index, size_t *length);
void shmring_free_delivery(shmring_delivery *);

/* For poll or epoll: it is readable when shmring_get would not wait. Do not read from it. */
int shmring_watch(shmring_connection *, int *descriptor);

void shmring_stop_listener(shmring_listener *);
void shmring_close_listener(shmring_listener *);
void shmring_stop_connection(shmring_connection *);
void shmring_close_connection(shmring_connection *);

/* ---- Rings: one way, for one thread at a time in the process that made the end. */

typedef struct shmring_producer shmring_producer;
typedef struct shmring_consumer shmring_consumer;

/* Both take over a connected Unix stream socket, and close it even if they fail.
 * No other process may hold a copy of the peer's end, or its death will go unseen. */
int shmring_create(int socket, size_t slots, size_t area_bytes, uint64_t spin_ns,
                   shmring_producer **producer);
int shmring_join(int socket, uint64_t timeout_ns, shmring_consumer **consumer);

/* Those two need Linux's sealed memory. These are the same where it can be had, and
 * elsewhere use POSIX shared memory, which the peer must be trusted not to shorten. */
int shmring_create_portable(int socket, size_t slots, size_t area_bytes,
                            uint64_t spin_ns, shmring_producer **producer);
int shmring_join_portable(int socket, uint64_t timeout_ns, shmring_consumer **consumer);

// ANCHOR: sending
int shmring_send(shmring_producer *, uint32_t kind, const void *bytes, size_t length,
                 uint64_t timeout_ns);

/* The room is yours until the next call on this producer. */
int shmring_reserve(shmring_producer *, size_t length, uint64_t timeout_ns, void **room);
void shmring_commit(shmring_producer *, uint32_t kind);
void shmring_publish(shmring_producer *);
// ANCHOR_END: sending

/* The bytes are yours until the next call on this consumer. They lie in shared memory,
 * so copy them before you check them unless you trust the peer. */
int shmring_borrow(shmring_consumer *, uint64_t timeout_ns, uint32_t *kind,
                   const void **bytes, size_t *length);
void shmring_release(shmring_consumer *);

void shmring_stop_producer(shmring_producer *);
void shmring_close_producer(shmring_producer *);
void shmring_stop_consumer(shmring_consumer *);
void shmring_close_consumer(shmring_consumer *);

/* ---- Call channels: a request, then its reply. They are made and held as rings are. */

typedef struct shmring_caller shmring_caller;
typedef struct shmring_responder shmring_responder;

/* A private copy, which is yours until the next message comes to that end. */
typedef struct {
    uint32_t kind;
    const void *bytes;
    size_t length;
} shmring_message;

int shmring_create_caller(int socket, size_t area_bytes, uint64_t spin_ns,
                          shmring_caller **caller);
int shmring_create_caller_portable(int socket, size_t area_bytes, uint64_t spin_ns,
                                   shmring_caller **caller);
int shmring_join_responder(int socket, uint64_t timeout_ns, shmring_responder **responder);
int shmring_join_responder_portable(int socket, uint64_t timeout_ns,
                                    shmring_responder **responder);

/* If a call times out, fetch its reply with shmring_late_reply before making another. */
int shmring_call(shmring_caller *, uint32_t kind, const void *bytes, size_t length,
                 uint64_t timeout_ns, shmring_message *reply);
int shmring_late_reply(shmring_caller *, uint64_t timeout_ns, shmring_message *reply);

int shmring_next_request(shmring_responder *, uint64_t timeout_ns, shmring_message *request);
int shmring_reply(shmring_responder *, uint32_t kind, const void *bytes, size_t length);

void shmring_stop_caller(shmring_caller *);
void shmring_close_caller(shmring_caller *);
void shmring_stop_responder(shmring_responder *);
void shmring_close_responder(shmring_responder *);

#ifdef __cplusplus
}
#endif

#endif
