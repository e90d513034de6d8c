import socket

LIMIT = 1_000_000


def serve(client: socket.socket) -> None:
    while header := client.recv(4):
        body = client.recv(int.from_bytes(header, "little"))
        client.send(header)
        client.send(body[::-1])


def main() -> None:
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    print(listener.getsockname()[1], flush=True)
    client, _ = listener.accept()
    serve(client)


main()
