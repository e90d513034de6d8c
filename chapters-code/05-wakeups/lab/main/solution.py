"""The model solution to chapter 5's main lab."""

import mmap
import select
import sys

from words import Word

REQUEST, SERVER_ASLEEP, QUESTION, REPLY, CLIENT_ASLEEP, ANSWER = 0, 4, 8, 64, 68, 65_536
SPINS = 200


def gone(lifeline: int) -> bool:
    """Only the peer has this pipe's other end, which the kernel closes if it dies."""
    return bool(select.select([lifeline], [], [], 0)[0])


def main() -> None:
    memory, lifeline = mmap.mmap(int(sys.argv[1]), 0), int(sys.argv[2])
    request, question = Word(memory, REQUEST), Word(memory, QUESTION)
    reply, answer = Word(memory, REPLY), Word(memory, ANSWER)
    asleep, client_asleep = Word(memory, SERVER_ASLEEP), Word(memory, CLIENT_ASLEEP)
    print("ready", flush=True)
    while True:
        answered = reply.load()
        if all(request.load() == answered for _ in range(SPINS)):
            asleep.store(1)
            while request.load() == answered:
                if gone(lifeline):
                    sys.exit(3)
                request.wait(answered, 0.25)
            asleep.store(0)
        answer.store(3 * question.load())
        reply.store(request.load())
        if client_asleep.load():
            reply.wake()


main()
