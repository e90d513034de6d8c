"""The check of chapter 14's main lab: a server that stalls, dies and comes back."""

import os
import select
import socket
import time
from contextlib import suppress

from checking import Program, Stream, check_program, draw, expect

AMPLE, BRIEF = 50, 0.2  # seconds


def word(size: int = 4) -> bytes:
    return draw.randbytes(size).hex().encode()


class Server:
    def __init__(self) -> None:
        self.path = f"{word(8).decode()}.socket"
        self.listen()
        self.client, self.connections = Program(self.path), list[Stream]()

    def listen(self) -> None:
        self.listener = socket.create_server(self.path, family=socket.AF_UNIX)

    def ask(self, seconds: float, size: int = 4) -> None:
        self.text = word(size)
        self.client.input.give(b"%r %s\n" % (seconds, self.text))

    def request(self, lesson: str) -> tuple[Stream, bytes]:
        """The next one, on any connection, and its number."""

        def arrived() -> bool:
            if select.select([self.listener], [], [], 0)[0]:
                self.connections.append(Stream(self.listener.accept()[0], self.client))
            return bool(self.connections and self.connections[-1].unread())

        self.client.until(arrived, f"No request came. {lesson}")
        number, _, text = self.connections[-1].line(lesson).partition(b" ")
        expect(text == self.text, f"The request is not that of this call. {lesson}")
        return self.connections[-1], number

    def serve(self, lesson: str) -> bytes:
        (connection, number), reply = self.request(lesson), word()
        connection.dribble(b"%s %s\n" % (number, reply))
        self.client.output.says(reply + b"\n", lesson)
        return number


def healthy() -> None:
    """a healthy server, whose replies come in pieces"""
    server, numbers = Server(), set()
    for _ in range(3):
        server.ask(AMPLE)
        numbers.add(server.serve("Read until the newline."))
    expect(len(numbers) == 3, "Each call needs a number of its own.")
    expect(len(server.connections) == 1, "Healthy calls should share a connection.")


def late() -> None:
    """a reply comes after its call has given up"""
    server = Server()
    server.ask(3 * BRIEF)
    connection, number = server.request("")
    server.client.output.says(b"timeout\n", "Every wait needs the deadline.")
    with suppress(ConnectionError):
        connection.end.send(b"%s stale\n" % number)
    server.ask(AMPLE)
    server.serve("Whose reply is that?")


def deaf() -> None:
    """the server stops reading, in the middle of a large request"""
    server = Server()
    server.ask(3 * BRIEF, size=500_000)
    server.client.output.says(b"timeout\n", "A send can block too.")
    first, sent = Stream(server.listener.accept()[0], server.client), server.text
    server.ask(AMPLE)
    lesson, line = "Half of the last request must not run into this one.", bytearray()
    # It may give up on the connection, or finish the line that it began there.
    while not line.endswith(b"\n") and (
        more := first.some(1 + max(len(sent) - len(line), 0), lesson)
    ):
        line += more
    if line.endswith(b"\n"):
        expect(line.split()[1:] == [sent], lesson)
        server.connections.append(first)
    server.serve(lesson)


def restarted() -> None:
    """the server dies in mid-reply, and comes back"""
    server = Server()
    server.ask(AMPLE)
    connection, number = server.request("")
    connection.give(number + b" hal")
    server.listener.close()
    connection.close()
    server.connections.clear()
    time.sleep(BRIEF)
    os.unlink(server.path)
    time.sleep(BRIEF)
    server.listen()
    again = server.serve("Keep trying, and forget the half of a reply.")
    expect(again == number, "The work was done twice. A retry has the same number.")


def counted() -> None:
    """a server that hangs up on everyone is not hammered"""
    server = Server()
    server.ask(AMPLE)
    for tries in range(6):
        Stream(server.listener, server.client).ready(select.POLLIN, "It gave up early.")
        if not tries:
            start = time.monotonic()
        server.listener.accept()[0].close()
    expect(time.monotonic() - start > 3 / 20, "Sleep between one try and the next.")


check_program(healthy, late, deaf, restarted, counted)
