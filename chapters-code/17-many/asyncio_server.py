"""The same server in Python. Its standard input is the listening socket."""

import asyncio
import socket

INVERTED = bytes(255 - it for it in range(256))


# ANCHOR: serve
async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while request := await reader.read(32):
        writer.write(request.translate(INVERTED))
        await writer.drain()


# ANCHOR_END: serve


async def main() -> None:
    # asyncio allocates 256 KiB for every read. Until glibc has seen a larger block
    # freed, as it has in most real programs, it maps and unmaps fresh pages for each.
    bytes(2**20)
    listener = socket.socket(fileno=0)
    server = await asyncio.start_unix_server(serve, sock=listener, backlog=1024)
    print(end="!", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
