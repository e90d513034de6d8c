"""Lab 4: cure the Nagle stall.

`send_requests` sends some requests on a TCP connection, and its caller then waits for
the replies. A request is its body's length in four bytes, least significant first, and
then the body. As written, it is the chapter's write, write, read. Mend it so that:

- all that it has to send goes in as few system calls as can be. One call takes at most
  MOST_BUFFERS separate buffers, and may send only some of their bytes;
- no body is copied;
- no socket option is changed. Other code shares this connection, and wants Nagle's
  help.
"""

import socket

MOST_BUFFERS = 1024


def send_requests(connection: socket.socket, bodies: list[bytes]) -> None:
    for body in bodies:
        connection.sendall(len(body).to_bytes(4, "little"))
        connection.sendall(body)
