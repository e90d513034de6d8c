import mmap
import select
import sys

from words import Word  # load, store, wait(expected, seconds) and wake

REQUEST, SERVER_ASLEEP, QUESTION, REPLY, CLIENT_ASLEEP, ANSWER = 0, 4, 8, 64, 68, 65_536


def gone(lifeline: int) -> bool:
    """Only the peer has this pipe's other end, which the kernel closes if it dies."""
    return bool(select.select([lifeline], [], [], 0)[0])


def main() -> None:
    memory = mmap.mmap(int(sys.argv[1]), 0)
    request, question = Word(memory, REQUEST), Word(memory, QUESTION)
    reply, answer = Word(memory, REPLY), Word(memory, ANSWER)
    print("ready", flush=True)
    while True:
        answered = reply.load()
        while request.load() == answered:
            pass
        answer.store(3 * question.load())
        reply.store(request.load())


main()
