"""Other people's Python libraries, set up as their authors advise."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bookkit.frames import Bytes
from channels import Channel, Place, Ready, one_call_at_a_time, serve
from messages import CALL, HEADER, Server


def zeromq(place: Place, ready: Ready) -> Channel:
    """It copies a message only below the size at which its manual says that pays."""
    import zmq

    dealer: Any = zmq.Context.instance().socket(zmq.DEALER)
    (dealer.bind if place.serves else dealer.connect)(f"ipc://{place.socket}")
    threshold, last_length = zmq.COPY_THRESHOLD, 0

    def send_request(request: Bytes) -> None:
        # ZeroMQ reads a lent buffer later. Only a call leaves it alone until then.
        lend = (
            len(request) >= threshold
            and place.depth == 1
            and HEADER.unpack_from(request)[1] & 7 == CALL
        )
        dealer.send(request, copy=not lend)

    def receive_request() -> Any:
        nonlocal last_length  # our best guess at the next one's
        short = last_length < threshold
        request = dealer.recv() if short else dealer.recv(copy=False).buffer
        last_length = len(request)
        return request

    if place.serves:
        ready()
        serve(Channel(dealer.send, receive_request), place)
    return Channel(send_request, dealer.recv)


def grpc_unary(place: Place, ready: Ready) -> Channel:
    """One channel, on a Unix socket. The messages are bytes, with no protobuf."""
    import grpc

    address = f"unix:{place.socket}"
    options = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.optimization_target", "latency"),  # as in its ping-pong benchmarks
    ]
    if place.serves:
        answer = Server(place.reply).answer
        method = grpc.unary_unary_rpc_method_handler(
            lambda request, _: bytes(answer(request))
        )
        server = grpc.server(ThreadPoolExecutor(1), options=options)
        server.add_registered_method_handlers("Field", {"Call": method})
        server.add_insecure_port(address)
        server.start()
        ready()
        server.wait_for_termination()
    channel = grpc.insecure_channel(address, options)
    # Its generated code registers each method, to save looking it up at every call.
    call = channel.unary_unary("/Field/Call", _registered_method=True)
    return one_call_at_a_time(lambda request: call(bytes(request)))


def iceoryx(place: Place, ready: Ready) -> Channel:
    import iceoryx2 as iox

    iox.set_log_level(iox.LogLevel.Error)
    config = iox.config.default()
    config.global_cfg.root_path = iox.Path.new(place.folder)
    config.global_cfg.prefix = iox.FileName.new(place.prefix)
    node = iox.NodeBuilder.new().config(config).create(iox.ServiceType.Ipc)

    def service(name: str) -> Any:
        builder = node.service_builder(iox.ServiceName.new(name))
        builder = builder.publish_subscribe(iox.Slice[ctypes.c_uint8])
        builder = builder.max_publishers(1).max_subscribers(1).history_size(0)
        depth = max(
            8 if name == "up" else 1, place.depth
        )  # only requests come in streams
        builder = builder.subscriber_max_buffer_size(depth).enable_safe_overflow(False)
        return builder.open_or_create()

    out, back = ("down", "up") if place.serves else ("up", "down")
    subscriber = service(back).subscriber_builder().create()
    longest = place.reply if place.serves else place.largest
    publisher = service(out).publisher_builder().initial_max_slice_len(longest).create()
    held = [node, None]  # a sample's memory is ours only while we keep the sample
    loans: list[tuple[Any, memoryview]] = []  # at most one, for our next message
    last_length = longest

    def loan(length: int) -> tuple[Any, memoryview]:
        sample = publisher.loan_slice_uninit(length)
        return sample, sample.payload().as_memory_view().cast("B")

    def send(message: Bytes) -> None:
        nonlocal last_length
        if len(message) != last_length:
            last_length = len(message)
            loans.clear()
        sample, view = loans.pop() if loans else loan(last_length)
        view[:] = message
        sample.assume_init().send()

    def receive() -> Any:
        held[1] = None
        if not loans:  # while the other side is busy, as its benchmark in Rust does
            loans.append(loan(last_length))
        while (sample := subscriber.receive()) is None:
            pass
        held[1] = sample
        return sample.payload().as_memory_view()

    if place.serves:
        ready()
        serve(Channel(send, receive), place)
    return Channel(send, receive)


def tachyon_client(place: Place, ready: Ready) -> Channel:
    """Its example's quickest route: the bare extension, publishing in batches."""
    import tachyon

    def connect(name: str) -> Any:
        for _ in range(10_000):  # the server cannot tell us when it is listening
            try:
                return tachyon.Bus.connect(f"{place.folder}/{name}")
            except ConnectionError:
                time.sleep(0.001)
        raise TimeoutError("Tachyon's server never listened")

    out, back = connect("up")._bus, connect("down")
    replies = iter(back)

    def send(message: Bytes) -> None:
        while True:
            try:
                with out.acquire_tx(32) as slot:
                    with memoryview(slot) as view:
                        view[:32] = message
                    slot.actual_size = 32
                return
            except tachyon.TachyonError:  # it is full
                out.flush()

    def receive() -> Any:
        out.flush()
        return next(replies).data

    return Channel(send, receive)


THEIRS = {
    "zeromq": zeromq,
    "grpc": grpc_unary,
    "iceoryx2": iceoryx,
    "tachyon": tachyon_client,
}
