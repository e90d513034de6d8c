"""Lab 14: a client that survives its server.

Time is simulated, in seconds. The network offers:

    network.now()                   the time
    network.sleep(time)             passes that long
    network.connect()               a new connection
    connection.send(number, text)   sends a request
    connection.receive(timeout)     the next reply, as (number, text). It raises
                                    TimeoutError, or with None it waits for ever.

`connect`, `send` and `receive` raise ConnectionError if the server is dead. The server
records each number that it has served, even across a restart, and answers a repeat
without doing the work again. Mend `call`, so that:

- it returns the reply to its own request, or raises TimeoutError `timeout` after it
  began;
- it carries on through a death and a restart, if there is time;
- the work is never done twice, and a healthy call is one send on the same connection;
- it tries to connect no more than 20 times a second, and no less than 4.
"""

from typing import Any


class Client:
    def __init__(self, network: Any) -> None:
        self.network, self.connection, self.number = network, network.connect(), 0

    def call(self, text: str, timeout: float) -> Any:
        self.number += 1
        self.connection.send(self.number, text)
        return self.connection.receive(None)[1]
