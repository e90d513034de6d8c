import socket
import sys


def main() -> None:
    server = socket.socket(socket.AF_UNIX)
    server.connect(sys.argv[1])
    for number, line in enumerate(sys.stdin.buffer):
        _seconds, text = line.split()
        server.sendall(b"%d %s\n" % (number, text))
        _number, reply = server.recv(65_536).split()
        print(reply.decode(), flush=True)


main()
