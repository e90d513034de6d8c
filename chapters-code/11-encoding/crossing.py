"""Python's side of both experiments: the series in each format, and the echo."""

import resource
import socket
from statistics import median
from time import perf_counter_ns as now

import numpy as np

import closes
import frames
import launch
from formats import FORMATS


def page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


# ANCHOR: cross
def cross(name: str, repeats: int) -> launch.Findings:
    (encode, _), series = FORMATS[name](), closes.for_this_run()
    ours, theirs = socket.socketpair()
    with theirs:
        launch.start_peer(
            decode_all, name, repeats, theirs.fileno(), fds=[theirs.fileno()]
        )
    replies, laps = frames.Receiver(ours), []
    for _ in range(1 + repeats):
        faults, start = page_faults(), now()
        data = encode(series)
        encoded = now()
        frames.send(ours, data)
        decoding = int(replies.receive())  # the peer has the array, and says so
        laps.append((encoded - start, decoding, now() - start, page_faults() - faults))

        frames.send(ours, b"")  # the clock has stopped: now the peer may check it
        if bytes(replies.receive()) != b"same":
            raise ValueError(f"{name} changed the series")
    names = "encode_ns", "decode_ns", "crossing_ns", "faults"
    medians = map(median, zip(*laps[1:], strict=True))
    return dict(zip(names, medians, strict=True), size_bytes=len(data))


# ANCHOR_END: cross


def decode_all(name: str, repeats: int, fd: int) -> None:
    (_, decode), expected = FORMATS[name](), closes.for_this_run().tobytes()
    connection = socket.socket(fileno=fd)
    requests, prompts = frames.Receiver(connection), frames.Receiver(connection)
    for _ in range(1 + repeats):
        data = requests.receive()
        start = now()
        series = decode(data)
        frames.send(connection, b"%d" % (now() - start))
        prompts.receive()
        frames.send(connection, b"same" if series.tobytes() == expected else b"changed")


def echo(fd: int, plan: list[tuple[int, int]]) -> launch.Findings:
    connection, findings = socket.socket(fileno=fd), launch.Findings()
    replies = frames.Receiver(connection)
    for floats, trips in plan:
        request, times = np.arange(floats, dtype=np.float64), []
        for trip in range(1 + trips):
            request[0] = trip
            start = now()
            frames.send(connection, request.data.cast("B"))
            reply = np.frombuffer(replies.receive())
            times.append(now() - start)
            if not np.array_equal(reply, request):
                raise ValueError(f"the peer answered wrongly on trip {trip}")
        findings[f"{floats}.rtt_ns"] = median(times[1:])
    return findings
