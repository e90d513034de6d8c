"""Lab 17: a pipelining client.

A request or reply is a HEADER, which holds a number and a length, and then that many
bytes. A reply has its request's number. This client works, but makes one call at a
time. Change it so that:

- it keeps `depth` calls in flight for as long as it has any to send, and never more;
- replies may come in any order and in any pieces, and are returned in request order;
- it cannot deadlock, even if the messages are far larger than the socket's buffers and
  the server does not read while it is writing;
- it raises EOFError if the server hangs up early, however the socket reports that.

You will need to read while you write: with a second thread, or with `select.select` and
a socket that does not block.
"""

import socket
import struct

HEADER = struct.Struct("<II")


def call_all(server: socket.socket, requests: list[bytes], depth: int) -> list[bytes]:
    replies = []
    for number, request in enumerate(requests):
        server.sendall(HEADER.pack(number, len(request)) + request)
        _, length = HEADER.unpack(server.recv(HEADER.size, socket.MSG_WAITALL))
        replies.append(server.recv(length, socket.MSG_WAITALL))
    return replies
