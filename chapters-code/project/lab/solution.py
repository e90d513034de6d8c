"""The model solution to the project."""

import fcntl
import os
import select
import socket
import struct
import sys

REQUEST, REPLY = struct.Struct("<III"), struct.Struct("<II")
PUT, GET, SHARE, OK, ABSENT = 1, 2, 3, 0, 1
KEYS, LARGEST, ENOUGH = 256, 8 * 2**20, 65_536
SEALS = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW

values: dict[int, bytes] = {}
files: dict[int, int] = {}  # made at a value's first SHARE, and kept for the next


def file_for(key: int) -> int:
    if key not in files:
        files[key] = os.memfd_create("value", os.MFD_ALLOW_SEALING)
        os.write(files[key], values[key])
        fcntl.fcntl(files[key], fcntl.F_ADD_SEALS, SEALS)
    return files[key]


class Client:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection, self.arrived, self.unsent = (
            connection,
            bytearray(),
            bytearray(),
        )
        self.attached: list[int] = []

    def take_request(self) -> bool:
        if len(self.arrived) < REQUEST.size or len(self.unsent) > ENOUGH:
            return False
        verb, key, length = REQUEST.unpack_from(self.arrived)
        if not PUT <= verb <= SHARE or key >= KEYS or length > LARGEST * (verb == PUT):
            raise ConnectionAbortedError
        # A descriptor rides on a call's first byte, so its reply has to come first.
        if len(self.arrived) < REQUEST.size + length or (verb == SHARE and self.unsent):
            return False
        if verb == PUT:
            values[key] = bytes(self.arrived[REQUEST.size : REQUEST.size + length])
            if key in files:
                os.close(files.pop(key))
            self.unsent += REPLY.pack(OK, 0)
        elif key not in values:
            self.unsent += REPLY.pack(ABSENT, 0)
        else:
            self.unsent += REPLY.pack(OK, len(values[key]))
            if verb == GET:
                self.unsent += values[key]
            else:
                self.attached = [os.dup(file_for(key))]  # a PUT may close the other
        del self.arrived[: REQUEST.size + length]
        return True

    def attend(self) -> None:
        if not self.unsent:
            if not (more := self.connection.recv(4 * ENOUGH)):
                raise ConnectionResetError
            self.arrived += more
        while True:
            while self.take_request():
                pass
            if not self.unsent:
                return
            sent = socket.send_fds(self.connection, [self.unsent], self.attached)
            del self.unsent[:sent]
            self.detach()

    def detach(self) -> None:
        while self.attached:
            os.close(self.attached.pop())


def main() -> None:
    listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
    print("ready", flush=True)
    clients: dict[int, Client] = {}
    (waiter := select.poll()).register(listener, select.POLLIN)
    while True:
        for number, _ in waiter.poll():
            if number == listener.fileno():
                connection, _ = listener.accept()
                clients[connection.fileno()] = Client(connection)
                waiter.register(connection, select.POLLIN)
                continue
            client = clients[number]
            try:
                client.attend()
            except BlockingIOError:
                pass
            except ConnectionError:
                waiter.unregister(number)
                client.detach()
                clients.pop(number).connection.close()
                continue
            waiter.modify(number, select.POLLOUT if client.unsent else select.POLLIN)


main()
