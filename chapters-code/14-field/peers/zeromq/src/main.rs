//! ZeroMQ, as a pair of DEALER sockets. Unlike REQ and REP they can stream, and unlike
//! PAIR they reconnect.

use anyhow::Result;
use field::{Channel, Place};

struct ZeroMq(zmq::Socket, zmq::Message);

fn address(place: &Place) -> String {
    format!("ipc://{}/socket", place.folder.display())
}

impl Channel for ZeroMq {
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self> {
        let socket = zmq::Context::new().socket(zmq::DEALER)?;
        socket.bind(&address(place))?;
        ready();
        Ok(Self(socket, zmq::Message::new()))
    }

    fn connect(place: &Place) -> Result<Self> {
        let socket = zmq::Context::new().socket(zmq::DEALER)?;
        socket.connect(&address(place))?;
        Ok(Self(socket, zmq::Message::new()))
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(self.0.send(message, 0)?)
    }

    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        // Being paused and continued counts as an interruption.
        while let Err(error) = self.0.recv(&mut self.1, 0) {
            anyhow::ensure!(error == zmq::Error::EINTR, error);
        }
        Ok(read(&self.1))
    }
}

fn main() -> Result<()> {
    field::play::<ZeroMq>()
}
