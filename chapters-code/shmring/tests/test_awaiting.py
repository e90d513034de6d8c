"""The `await` forms."""

import asyncio
import random
import threading
import time

import pytest


def message(n):
    return bytes([n % 256]) * (60_000 if n % 10 == 0 else 3_000)


async def however_often_cancelled(attempt, chance):
    """Returns the result, and the number of cancellations."""
    for cancelled in range(10**6):
        try:
            return await asyncio.wait_for(attempt(), chance.random() / 2_000), cancelled
        except TimeoutError:
            continue
    raise AssertionError("it never got through")


@pytest.mark.parametrize("side", ["receiver", "sender"])
def test_cancelling_loses_and_repeats_nothing(pipe, start, side):
    (ours, theirs), chance = pipe, random.Random(1)

    def dawdle():
        for n in range(1_000):
            time.sleep(0.05 if n % 200 == 0 else chance.random() / 2_000)
            if side == "receiver":
                theirs.send(message(n))
            else:
                assert theirs.recv() == message(n)

    async def hurry():
        total = 0
        for n in range(1_000):
            send = lambda n=n: ours.send_async(message(n))  # noqa: E731
            step = ours.recv_async if side == "receiver" else send
            got, cancelled = await however_often_cancelled(step, chance)
            assert got == (message(n) if side == "receiver" else None)
            total += cancelled
        return total

    child = start(dawdle)
    assert asyncio.run(hurry()) > 0
    child.join(60)
    assert child.exitcode == 0 and not theirs.poll() and not ours.poll()


def test_many_tasks_wait_on_one_end_with_no_thread(pipe, children):
    ours, theirs = pipe

    async def main():
        before = children.held()
        tasks = [asyncio.create_task(theirs.recv_bytes_async()) for _ in range(20)]
        await asyncio.sleep(0.01)
        assert children.held()[1] <= before[1]
        for n in range(20):
            await ours.send_bytes_async(bytes([n]))
        assert sorted(await asyncio.gather(*tasks)) == [bytes([n]) for n in range(20)]
        assert children.held()[0] <= before[0]

    asyncio.run(main())


def test_closing_either_end_ends_an_await(shmring):
    async def main():
        for which, error in [(0, OSError), (1, EOFError)]:
            ends = shmring.Pipe()
            threading.Timer(0.05, ends[which].close).start()
            with pytest.raises(error, match=r"closed|^$"):
                await asyncio.wait_for(ends[0].recv_async(), 60)
        with shmring.Listener() as at:
            asyncio.get_running_loop().call_later(0.01, shmring.Client, at.address)
            assert not (await at.accept_async()).closed
            asyncio.get_running_loop().call_later(0.01, at.close)
            with pytest.raises(OSError, match="closed"):
                await asyncio.wait_for(at.accept_async(), 60)

    asyncio.run(main())


def test_a_task_that_never_has_to_wait_can_still_be_timed_out(pipe):
    ours, theirs = pipe

    async def main(step):
        async with asyncio.timeout(0.01):
            for _ in range(500):
                await step()
                time.sleep(0.001)

    for step in (lambda: ours.send_async(0), theirs.recv_async):
        with pytest.raises(TimeoutError):
            asyncio.run(main(step))
        for _ in range(500):
            ours.send(0)


def test_a_client_without_the_key_does_not_hold_up_the_loop(shmring):
    async def main():
        with shmring.Listener(authkey=b"key") as at, shmring.Client(at.address):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(at.accept_async(), 0.5)
            client = asyncio.to_thread(shmring.Client, at.address, authkey=b"key")
            ours, theirs = await asyncio.gather(at.accept_async(), client)
            theirs.send(1)
            assert await ours.recv_async() == 1

    asyncio.run(main())
