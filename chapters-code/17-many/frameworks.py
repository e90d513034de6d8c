"""One call, four ways. An order goes out, and its number and total come back.

Each framework can `serve`, which returns its address and goes on in the background,
and can `connect` to that address, which returns a function that makes the call.
"""

import json
import socket
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from threading import Thread
from typing import Any

from bookkit import frames

Address = str | tuple[str, int]  # a Unix socket's path, or a host and port
Call = Callable[[int, str, float, int], tuple[int, float]]


def _socket(address: Address) -> socket.socket:
    if isinstance(address, str):
        return socket.socket(socket.AF_UNIX)
    tcp = socket.socket()
    tcp.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, True
    )  # `accept` passes it on
    return tcp


def _dial(address: Address) -> socket.socket:
    (connection := _socket(address)).connect(address)
    return connection


class Raw:
    """Chapter 11's frames, around fields at fixed places."""

    ORDER, FILL = struct.Struct("<q8sdi"), struct.Struct("<qd")

    def serve(self, address: Address) -> Address:
        (listener := _socket(address)).bind(address)
        listener.listen()
        Thread(target=lambda: self.attend(listener.accept()[0]), daemon=True).start()
        bound: Address = listener.getsockname()
        return bound

    def attend(self, client: socket.socket) -> None:
        requests = frames.Receiver(client)
        with client, suppress(EOFError):
            while True:
                frames.send(client, self.answer(requests.receive()))

    def answer(self, request: memoryview) -> bytes:
        number, _, price, quantity = self.ORDER.unpack(request)
        return self.FILL.pack(number, price * quantity)

    def connect(self, address: Address) -> Call:
        replies = frames.Receiver(server := _dial(address))

        def call(number: int, symbol: str, price: float, quantity: int) -> Any:
            frames.send(
                server, self.ORDER.pack(number, symbol.encode(), price, quantity)
            )
            return self.FILL.unpack(replies.receive())

        return call


class Protobuf(Raw):
    """The same frames, around Protobuf messages."""

    def __init__(self) -> None:
        from bookkit.protobuf import message_type

        self.order = message_type(
            "Order", number="int64", symbol="string", price="double", quantity="int32"
        )
        self.fill = message_type("Fill", number="int64", total="double")

    def answer(self, request: memoryview | bytes) -> bytes:
        order = self.order.FromString(request)
        fill = self.fill(number=order.number, total=order.price * order.quantity)
        reply: bytes = fill.SerializeToString()
        return reply

    def exchanger(self, address: Address) -> Callable[[bytes], Any]:
        replies = frames.Receiver(server := _dial(address))

        def exchange(request: bytes) -> memoryview:
            frames.send(server, request)
            return replies.receive()

        return exchange

    def connect(self, address: Address) -> Call:
        exchange = self.exchanger(address)

        def call(number: int, symbol: str, price: float, quantity: int) -> Any:
            order = self.order(
                number=number, symbol=symbol, price=price, quantity=quantity
            )
            fill = self.fill.FromString(exchange(order.SerializeToString()))
            return fill.number, fill.total

        return call


class Grpc(Protobuf):
    """The same messages, by unary calls on one channel."""

    # The first is as in gRPC's own ping-pong benchmarks.
    OPTIONS = (("grpc.optimization_target", "latency"), ("grpc.enable_http_proxy", 0))

    @staticmethod
    def target(address: Address) -> str:
        if isinstance(address, str):
            return f"unix:{address}"
        return f"{address[0]}:{address[1]}"

    def serve(self, address: Address) -> Address:
        import grpc

        place = grpc.unary_unary_rpc_method_handler(lambda it, _: self.answer(it))
        self.server = grpc.server(ThreadPoolExecutor(1), options=self.OPTIONS)
        self.server.add_registered_method_handlers("Broker", {"Place": place})
        port = self.server.add_insecure_port(self.target(address))
        self.server.start()
        return address if isinstance(address, str) else (address[0], port)

    def exchanger(self, address: Address) -> Any:
        import grpc

        self.channel = grpc.insecure_channel(self.target(address), self.OPTIONS)
        # Its generated code registers each method, to save looking it up at every call.
        return self.channel.unary_unary("/Broker/Place", _registered_method=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1  # stay connected; reply in one write

    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fill = {"number": order["number"], "total": order["price"] * order["quantity"]}
        body = json.dumps(fill).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Http(Raw):
    """The standard library at both ends, with JSON, on one connection."""

    def attend(self, client: socket.socket) -> None:
        no_server: Any = None
        with client:
            Handler(client, ("", 0), no_server)

    def connect(self, address: Address) -> Call:
        server = HTTPConnection("localhost")
        server.sock = _dial(address)

        def call(number: int, symbol: str, price: float, quantity: int) -> Any:
            order = {
                "number": number,
                "symbol": symbol,
                "price": price,
                "quantity": quantity,
            }
            server.request("POST", "/place", json.dumps(order).encode())
            fill = json.loads(server.getresponse().read())
            return fill["number"], fill["total"]

        return call


FRAMEWORKS = {"raw": Raw, "protobuf": Protobuf, "http": Http, "grpc": Grpc}
