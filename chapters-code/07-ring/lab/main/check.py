"""The check of chapter 7's main lab: each end of a ring in turn."""

import time

from checking import Program, check_program, draw, expect
from checking.pages import HALF, Shared
from checking.programs import GONE

WRAP = 2**32


def messages(count: int) -> list[bytes]:
    lengths = [63, 0, *(draw.randrange(64) for _ in range(count))][:count]
    return [draw.randbytes(32).hex()[:it].encode() for it in lengths]


def as_lines(texts: list[bytes]) -> bytes:
    return b"".join(it + b"\n" for it in texts)


class Ring(Shared):
    def __init__(self, first: int = 0, slots: int = 0) -> None:
        super().__init__()
        self.slots = slots or draw.choice([4, 8, 16])
        self.head, self.tail = self.word(0), self.word(64)
        self.head.store(first)
        self.tail.store(first)

    def held(self) -> int:
        return (self.head.load() - self.tail.load()) % WRAP

    def slot(self, count: int) -> slice:
        start = HALF + count % self.slots * 64
        return slice(start, start + 64)

    def push(self, text: bytes) -> None:
        self.memory[self.slot(self.head.load())] = bytes([len(text)]) + text.ljust(
            63, b"?"
        )
        self.head.store(self.head.load() + 1)

    def filled_by(self, texts: list[bytes]) -> Program:
        producer = self.start(self.slots, "produce")
        producer.input.give(as_lines(texts))
        producer.input.close()
        producer.until(lambda: self.held() >= self.slots, "It did not fill every slot.")
        time.sleep(0.02)
        expect(self.held() == self.slots, "It went on writing to a full ring.")
        return producer


def produces(first: int = 0) -> None:
    """your producer fills the ring, and goes round it"""
    ring = Ring(first)
    producer = ring.filled_by(texts := messages(3 * ring.slots + 1))
    for text in texts:
        producer.until(ring.held, "There was room, and it sent no more.")
        slot = ring.memory[ring.slot(ring.tail.load())]
        found = slot[1 : 1 + slot[0]]
        expect(found == text, f"A slot should hold {text!r}, and holds {found!r}.")
        ring.tail.store(ring.tail.load() + 1)
    producer.ends(0, "At the end of its input, it should exit with 0.")
    expect(not ring.held(), "It sent more messages than it had lines.")


def consumes(first: int = 0) -> None:
    """your consumer empties it, and outlives the producer"""
    ring = Ring(first)
    consumer, texts = ring.start(ring.slots, "consume"), messages(4 * ring.slots)
    for text in texts[: -ring.slots]:
        consumer.until(lambda: ring.held() < ring.slots, "It stopped taking messages.")
        ring.push(text)
    consumer.until(lambda: not ring.held(), "It left messages in the ring.")
    with consumer.stopped():
        for text in texts[-ring.slots :]:
            ring.push(text)
        ring.die()
    lesson = "What was sent before the producer died must still come out."
    consumer.output.says(as_lines(texts), lesson)
    consumer.ends(
        0, "With the ring empty and the producer dead, it should exit with 0."
    )
    expect(not consumer.output.unread(), "It printed more than was sent.")


def overflows() -> None:
    """the counts overflow"""
    produces(WRAP - draw.randint(1, 3))
    consumes(WRAP - draw.randint(1, 3))


def in_order() -> None:
    """neither end advances its count before it has touched the slot"""
    for role, held in (("produce", 0), ("consume", 1)):
        program = (ring := Ring()).start(ring.slots, role)
        ring.set_trap()
        ring.head.store(held)
        if role == "produce":
            program.input.give(b"text\n")
        ring.spring_trap(program)
        expect(
            ring.held() == held, f"To {role}, it gave the slot away and then used it."
        )


def whole() -> None:
    """in C, a slot changes hands at the very instruction that advances a count"""
    ring, (text,) = Ring(), messages(1)
    producer = ring.start(ring.slots, "produce")
    for _ in producer.instructions(lambda: producer.input.give(text + b"\n")):
        if ring.held():
            right = ring.memory[ring.slot(0)] == bytes([len(text)]) + text
            expect(right, "It advanced `head` before the whole slot was written.")
            break
    consumer = (ring := Ring()).start(ring.slots, "consume")
    for _ in consumer.instructions(lambda: ring.push(text)):
        if not ring.held():
            ring.memory[ring.slot(0)] = bytes(64)
            break
    ring.die()
    consumer.output.says(text + b"\n", "It advanced `tail` before it had read it all.")


def consumer_dies() -> None:
    """the consumer dies with the ring full"""
    producer = (ring := Ring()).filled_by(messages(40))
    ring.die()
    producer.ends(GONE, "It would wait for ever. Look at the lifeline.")


def both() -> None:
    """your two ends together"""
    ring, texts = Ring(slots=64), messages(1_000)
    consumer, producer = (ring.start(ring.slots, it) for it in ("consume", "produce"))
    producer.input.give(as_lines(texts))
    producer.input.close()
    producer.ends(0, "The two ends are waiting for each other.")
    ring.die()
    consumer.output.says(as_lines(texts), "")


check_program(produces, consumes, overflows, in_order, whole, consumer_dies, both)
