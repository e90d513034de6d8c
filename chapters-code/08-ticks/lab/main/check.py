"""The check of chapter 8's main lab: the market at one end, and the consumer."""

import socket
import struct

from checking import Program, Stream, check_program, draw, expect
from checking.pages import Shared
from checking.programs import GONE


class Consumer(Shared):
    def __init__(self, slots: int) -> None:
        super().__init__()
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.producer = Program(self.file, theirs, slots)
        self.socket, self.slots = Stream(ours, self.producer), slots
        self.ticks, self.published, self.finished = list[bytes](), 0, 0

    def lines(self, count: int) -> bytes:
        text = b""
        for _ in range(count):
            symbol, price = bytes(draw.choices(b"ABC", k=3)), draw.randint(1, 999) / 4
            tick = symbol, price, draw.randint(1, 99), draw.getrandbits(33)
            self.ticks.append(struct.pack("<8sdIQ4x", *tick))
            text += b"%s %r %d %d\n" % tick
        return text

    def hear_up_to(self, count: int, lesson: str) -> int:
        """Returns how many publishes that took."""
        publishes = 0
        while self.published < count:
            new = int.from_bytes(self.socket.take(4, lesson), "little") - self.published
            expect(
                0 < new <= 32, f"It published {new} new ticks. The range is 1 to 32."
            )
            self.published, publishes = self.published + new, publishes + 1
        self.producer.sleeps()
        expect(self.published == count, "It went on writing to a full ring.")
        for number in range(self.finished, count):
            at = number % self.slots * 32
            right = self.memory[at : at + 28] == self.ticks[number][:28]
            expect(right, f"Tick {number} is not in its slot, as the chapter's bytes.")
        return publishes

    def finish(self, count: int) -> None:
        self.finished = count
        self.socket.give(count.to_bytes(4, "little"))


QUIET = "A tick was left unpublished while it slept."


def quiet() -> None:
    """a quiet market, whose lines come in pieces"""
    consumer = Consumer(64)
    consumer.producer.input.give(consumer.lines(1))
    consumer.hear_up_to(1, QUIET)
    for count in (2, 3):
        consumer.producer.input.dribble(consumer.lines(1))
        consumer.hear_up_to(count, f"{QUIET} A read can end in mid-line.")
    consumer.producer.input.close()
    consumer.producer.ends(0, "At the end of its input, it should exit with 0.")


def burst() -> None:
    """a burst shares its publishes"""
    consumer, count = Consumer(1024), draw.randint(129, 159)
    with consumer.producer.stopped():
        consumer.producer.input.give(consumer.lines(count))
    publishes = consumer.hear_up_to(count, QUIET)
    expect(publishes <= 6, f"{count} ticks took {publishes} publishes, and 5 would do.")


def full() -> None:
    """the consumer falls behind"""
    consumer = Consumer(slots := draw.randint(35, 60))
    consumer.producer.input.give(consumer.lines(150))
    while consumer.published < 150:
        room = min(consumer.finished + slots, 150)
        consumer.hear_up_to(room, "Each of you waits for the other. Publish first.")
        if room < 150:
            consumer.finish(draw.randint(consumer.finished + 1, room))


def consumer_dies() -> None:
    """the consumer dies, with the ring full and with it empty"""
    for count in (50, 1):
        consumer = Consumer(8)
        consumer.producer.input.give(consumer.lines(count))
        consumer.hear_up_to(min(count, 8), QUIET)
        consumer.socket.close()
        if count == 1:
            consumer.producer.input.give(consumer.lines(1))
        consumer.producer.ends(GONE, "With the consumer dead, it should exit with 3.")


check_program(quiet, burst, full, consumer_dies)
