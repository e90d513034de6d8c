import socket
import struct
import sys

REQUEST, REPLY = struct.Struct("<III"), struct.Struct("<II")
PUT, GET, SHARE, OK, ABSENT = 1, 2, 3, 0, 1


def main() -> None:
    listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
    print("ready", flush=True)
    client, values = listener.accept()[0], dict[int, bytes]()
    while header := client.recv(REQUEST.size, socket.MSG_WAITALL):
        verb, key, length = REQUEST.unpack(header)
        if verb == PUT:
            values[key] = client.recv(length, socket.MSG_WAITALL) if length else b""
            client.sendall(REPLY.pack(OK, 0))
        else:
            client.sendall(REPLY.pack(OK, len(values[key])) + values[key])


main()
