"""Lab 2's check: a kernel that counts its calls."""

from typing import Any

from checking import Traced, check_module, draw, expect


def written(
    attempt: Any, messages: list[bytes], most: int = 10**9, capacity: int = 4096
) -> list[tuple[bytes, object]]:
    """What each call took, and the object that it lay in."""
    calls: list[tuple[bytes, object]] = []

    def write(data: Any) -> int:
        expect(len(data), "You paid for a system call that had nothing to write.")
        expect(len(calls) < 5_000, "You keep writing, and never come to an end.")
        calls.append((bytes(data[:most]), getattr(data, "obj", data)))
        return len(calls[-1][0])

    batcher = attempt.Batcher(write, capacity)
    for message in messages:
        batcher.send(message)
    batcher.flush()
    batcher.flush()
    sent, arrived = b"".join(messages), b"".join(it for it, _ in calls)
    expect(
        len(arrived) == len(sent),
        f"{len(sent):,} bytes were sent, and {len(arrived):,} arrived. "
        "Does a flush empty the buffer, and do you look at what `write` returns?",
    )
    in_order = arrived == sent
    expect(in_order, "Everything arrived, but not in the order that it was sent.")
    return calls


def some(count: int, size: int) -> list[bytes]:
    return [Traced(draw.randbytes(size)) for _ in range(count)]


def gathering(attempt: Any) -> None:
    """1,000 small messages share their calls"""
    calls = len(written(attempt, some(1000, 32)))
    expect(calls == 8, f"That took {calls} calls. A batch holds 128, so it needs 8.")


def boundaries(attempt: Any) -> None:
    """no small message is split"""
    sizes = [len(it) for it, _ in written(attempt, some(9, 1000))]
    right = [4000, 4000, 1000]
    expect(sizes == right, f"Your batches were {sizes}. Four messages fit in one.")
    size, fit = draw.randint(100, 300), draw.randint(3, 6)
    calls = written(attempt, some(2 * fit + 1, size), capacity=size * fit + 50)
    sizes, right = [len(it) for it, _ in calls], [size * fit, size * fit, size]
    expect(sizes == right, f"With another capacity you wrote {sizes}, and not {right}.")


def exactly_full(attempt: Any) -> None:
    """messages that fill a batch exactly"""
    sizes = [len(it) for it, _ in written(attempt, some(8, 1024))]
    expect(sizes == [4096, 4096], f"Your batches were {sizes}. 4 × 1,024 just fit.")
    (page,) = some(1, 4096)
    ((_, owner),) = written(attempt, [page])
    expect(owner is page, "A message of exactly `capacity` bytes should not be copied.")


def large(attempt: Any) -> None:
    """a large message is not copied"""
    (big,) = some(1, 50_000)
    calls = written(attempt, [b"before", big, b"after"])
    uncopied = any(owner is big for _, owner in calls)
    expect(uncopied, "It was copied on the way to `write`.")
    expect(len(calls) == 3, f"That took {len(calls)} calls, and needs 3.")


def short_writes(attempt: Any) -> None:
    """the kernel takes at most 700 bytes at a time"""
    (big,) = some(1, 9_000)
    calls = written(attempt, [*some(200, 32), big, b"", b"end"], most=700)
    uncopied = sum(owner is big for _, owner in calls)
    expect(uncopied == 13, "Slicing bytes copies them. Slice a memoryview.")


check_module(gathering, boundaries, large, exactly_full, short_writes)
