//! iceoryx2, with a publish-subscribe service in each direction, as in its own benchmark.
//! To sleep, each side adds an event service, as its examples do.

use anyhow::Result;
use field::{Channel, Place};
use iceoryx2::port::listener::{Listener, ListenerWaitError};
use iceoryx2::port::notifier::Notifier;
use iceoryx2::port::{publisher::Publisher, subscriber::Subscriber};
use iceoryx2::prelude::*;
use std::time::Duration;

type Ipc = ipc::Service;

struct Iceoryx {
    out: Publisher<Ipc, [u8], ()>,
    back: Subscriber<Ipc, [u8], ()>,
    bells: Option<(Notifier<Ipc>, Listener<Ipc>)>,
    _node: Node<Ipc>,
}

impl Iceoryx {
    fn open(place: &Place, out: &str, back: &str) -> Result<Self> {
        set_log_level(LogLevel::Error);
        let mut config = Config::default();
        config
            .global
            .set_root_path(&Path::new(place.folder.as_os_str().as_encoded_bytes())?);
        config.global.prefix = FileName::new(place.prefix.as_bytes())?;
        let node = NodeBuilder::new().config(&config).create::<Ipc>()?;
        // By default a slow subscriber loses its oldest messages. Ours must get them all.
        let service = |name: &str| -> Result<_> {
            let builder =
                node.service_builder(&name.try_into()?).publish_subscribe::<[u8]>();
            let depth = (place.ring_bytes() / place.largest).min(1024);
            let builder = builder.max_publishers(1).max_subscribers(1).history_size(0);
            Ok(builder
                .subscriber_max_buffer_size(depth)
                .enable_safe_overflow(false)
                .open_or_create()?)
        };
        let event = |name: &str| -> Result<_> {
            Ok(node.service_builder(&name.try_into()?).event().open_or_create()?)
        };
        let bells = match place.spins {
            true => None,
            false => Some((
                event(out)?.notifier_builder().create()?,
                event(back)?.listener_builder().create()?,
            )),
        };
        let back = service(back)?.subscriber_builder().create()?;
        let out = service(out)?
            .publisher_builder()
            .initial_max_slice_len(place.largest)
            .create()?;
        Ok(Self { out, back, bells, _node: node })
    }
}

impl Channel for Iceoryx {
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self> {
        Self::open(place, "down", "up").inspect(|_| ready())
    }

    fn connect(place: &Place) -> Result<Self> {
        Self::open(place, "up", "down")
    }

    #[inline(always)]
    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.out.loan_slice_uninit(message.len())?.write_from_slice(message).send()?;
        if let Some((notifier, _)) = &self.bells {
            notifier.notify()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        loop {
            if let Some(sample) = self.back.receive()? {
                return Ok(read(sample.payload()));
            }
            if let Some((_, listener)) = &self.bells {
                // Its examples wait with a timeout too. Without one, we have seen a rare hang.
                // Being paused and continued counts as an interruption.
                match listener.timed_wait(|_| (), Duration::from_millis(100)) {
                    Ok(_) | Err(ListenerWaitError::InterruptSignal) => {}
                    Err(error) => return Err(error.into()),
                }
            }
        }
    }
}

fn main() -> Result<()> {
    field::play::<Iceoryx>()
}
