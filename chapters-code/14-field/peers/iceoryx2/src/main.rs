//! iceoryx2, with a publish-subscribe service in each direction, as in its own benchmark.
//! To sleep, each side adds an event service, as its examples do.

use anyhow::Result;
use field::{Channel, Place};
use iceoryx2::port::listener::{Listener, ListenerWaitError};
use iceoryx2::port::notifier::Notifier;
use iceoryx2::port::{publisher::Publisher, subscriber::Subscriber};
use iceoryx2::prelude::*;
use iceoryx2::sample_mut_uninit::SampleMutUninit;
use std::mem::MaybeUninit;
use std::time::Duration;

type Ipc = ipc::Service;

/// A service in each direction.
struct Queues {
    out: Publisher<Ipc, [u8], ()>,
    back: Subscriber<Ipc, [u8], ()>,
}

struct Iceoryx {
    /// The block for our next message, borrowed while we waited for theirs.
    loan: Option<SampleMutUninit<Ipc, [MaybeUninit<u8>], ()>>,
    last_length: usize,
    /// Queues with room for a stream.
    deep: Queues,
    /// A spinner also has its benchmark's queues, which hold one message. They carry each
    /// message that follows one going the other way, so both sides know where to look.
    shallow: Option<Queues>,
    sent_last: bool,
    events: Option<(Notifier<Ipc>, Listener<Ipc>)>,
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
        let longest = if place.serves { place.reply } else { place.largest };
        let queues = |depth: usize| -> Result<_> {
            let service = |direction: &str| -> Result<_> {
                let name = format!("{direction}{depth}").as_str().try_into()?;
                let builder = node.service_builder(&name).publish_subscribe::<[u8]>();
                let builder = builder.max_publishers(1).max_subscribers(1);
                // Overflow drops the oldest message, which a stream cannot allow.
                Ok(builder
                    .history_size(0)
                    .subscriber_max_buffer_size(depth)
                    .enable_safe_overflow(depth == 1)
                    .open_or_create()?)
            };
            let back = service(back)?.subscriber_builder().create()?;
            let out = service(out)?;
            let out =
                out.publisher_builder().initial_max_slice_len(longest).create()?;
            Ok(Queues { out, back })
        };
        let event = |name: &str| -> Result<_> {
            let builder = node.service_builder(&name.try_into()?).event();
            let builder = builder.max_notifiers(1).max_listeners(1); // as in its benchmark
            Ok(builder.event_id_max_value(128).open_or_create()?)
        };
        let events = match place.spins {
            true => None,
            false => Some((
                event(out)?.notifier_builder().create()?,
                event(back)?.listener_builder().create()?,
            )),
        };
        Ok(Self {
            loan: None,
            last_length: longest,
            deep: queues(
                (place.ring_bytes() / place.largest).min(1024).max(place.depth),
            )?,
            shallow: (place.spins && place.depth == 1)
                .then(|| queues(1))
                .transpose()?,
            sent_last: !place.serves,
            events,
            _node: node,
        })
    }

    #[inline(always)]
    fn queues(&self, taking_turns: bool) -> &Queues {
        self.shallow.as_ref().filter(|_| taking_turns).unwrap_or(&self.deep)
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
        let block = match self.loan.take().filter(|_| self.last_length == message.len())
        {
            Some(block) => block,
            None => {
                self.queues(!self.sent_last).out.loan_slice_uninit(message.len())?
            }
        };
        block.write_from_slice(message).send()?;
        (self.sent_last, self.last_length) = (true, message.len());
        if let Some((notifier, _)) = &self.events {
            notifier.notify()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        // Its benchmark borrows here too, while the other side is busy. The clock is still
        // running, and the block is not written until the message is due.
        if self.loan.is_none() {
            self.loan =
                Some(self.queues(true).out.loan_slice_uninit(self.last_length)?);
        }
        let taking_turns = std::mem::replace(&mut self.sent_last, false);
        let back = &self.queues(taking_turns).back;
        loop {
            if let Some(sample) = back.receive()? {
                return Ok(read(sample.payload()));
            }
            if let Some((_, listener)) = &self.events {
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
