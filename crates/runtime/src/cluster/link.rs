//! The thread that talks over the connections that hydro_deploy has made, one to each other part.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use crossbeam_channel::{Receiver, Sender};
use futures_util::future::{join_all, try_join};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use hydro_lang::runtime_support::dfir_rs::bytes::{Bytes, BytesMut};
use hydro_lang::runtime_support::launch::{AcceptedServer, ConnectedDirect, Connection, DeployPorts};
use samewise_core::deployment::{Assignment, Seat};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, sleep_until, timeout};

use super::greeting::Greeting;
use super::status::Status;
use crate::journal::Parcel;

/// A status goes out no more often than the first, and no less often than the second.
const STATUS_GAP: Duration = Duration::from_millis(2);
const HEARTBEAT: Duration = Duration::from_millis(250);
/// How many parcels from one sender may wait for the engine.
const PARCELS_AHEAD: usize = 4;
/// Below the limit of Hydro's frames.
const FRAGMENT_BYTES: usize = 1 << 20;

/// This part stops because another has, or cannot be reached.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct LostLink(pub(super) String);

#[derive(Serialize, Deserialize)]
pub(super) enum Frame {
    /// The first on each link: a proof of knowing the secret, and the sender's build.
    Hello([u8; 32], String),
    Greeting(Greeting),
    /// With how much of the receiver's messages the sender has stored.
    Status(Status, u64),
    Parcel(Parcel),
}

/// What this part tells the others.
#[derive(Clone)]
pub(super) struct Told {
    pub(super) status: Status,
    /// How much it has stored of each seat's messages.
    pub(super) stored: Vec<u64>,
}

/// What the others have told it, by the index of their seat.
pub(super) struct Heard {
    pub(super) builds: Vec<String>,
    pub(super) greetings: Vec<Option<Greeting>>,
    pub(super) statuses: Vec<Status>,
    pub(super) acknowledged: Vec<u64>,
    pub(super) lost: Option<LostLink>,
}

/// A parcel after its sender. Dropping it lets another in.
pub(super) type Arrived = (usize, Parcel, OwnedSemaphorePermit);

/// The ends that both the engine and the committer hold.
#[derive(Clone)]
pub(super) struct Switchboard {
    pub(super) told: watch::Sender<Told>,
    heard: Arc<Mutex<Heard>>,
    /// No bound is needed, as sources are paused while much is unacknowledged.
    outgoing: Vec<UnboundedSender<Frame>>,
}

impl Switchboard {
    pub(super) fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().expect("nothing panics under this lock")
    }

    /// If the link has failed, the engine hears of that in its own way.
    pub(super) fn send(&self, to: usize, frame: Frame) {
        _ = self.outgoing[to].send(frame);
    }
}

pub(super) struct PeerLinks {
    pub(super) seat: Seat,
    pub(super) board: Switchboard,
    pub(super) parcels: Receiver<Arrived>,
    /// Ready when something new has been heard.
    pub(super) news: Receiver<()>,
    /// Ends when each link has failed, or has carried the last word both ways.
    pub(super) thread: JoinHandle<()>,
}

impl PeerLinks {
    pub(super) fn start(
        runtime: tokio::runtime::Runtime,
        ports: &DeployPorts<Assignment>,
        seat: Seat,
        build: &'static str,
    ) -> PeerLinks {
        let count = seat.members + 1;
        let (outgoing, queues): (Vec<_>, Vec<_>) = (0..count).map(|_| unbounded_channel()).unzip();
        let heard = Heard {
            builds: vec![build.to_owned(); count],
            greetings: vec![None; count],
            statuses: vec![Status::default(); count],
            acknowledged: vec![0; count],
            lost: None,
        };
        let told = watch::Sender::new(Told { status: Status::default(), stored: vec![0; count] });
        let board = Switchboard { told, heard: Arc::new(Mutex::new(heard)), outgoing };
        let ((arrived, parcels), (wake, news)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
        let (secret, patience) = (ports.meta.secret, Duration::from_secs(ports.meta.patience));
        let links = seat.all().zip(queues).filter(|(other, _)| *other != seat).map(|(other, queue)| {
            let (board, arrived, wake) = (board.clone(), arrived.clone(), wake.clone());
            PeerLink { own: seat, other, build, secret, patience, board, arrived, wake }
                .serve(ports.port(&other.port()), queue)
        });
        let links: Vec<_> = links.collect();
        let thread = std::thread::spawn(move || drop(runtime.block_on(join_all(links))));
        PeerLinks { seat, board, parcels, news, thread }
    }
}

struct PeerLink {
    own: Seat,
    other: Seat,
    build: &'static str,
    secret: [u8; 32],
    patience: Duration,
    board: Switchboard,
    arrived: Sender<Arrived>,
    wake: Sender<()>,
}

impl PeerLink {
    async fn serve(self, connection: Connection, queue: UnboundedReceiver<Frame>) {
        if let Connection::AsServer(AcceptedServer::TcpPort(stream)) = &connection {
            // Hydro does this only for the other end.
            _ = stream.set_nodelay(true);
        }
        let (source, sink) = connection.connect::<ConnectedDirect>().into_source_sink();
        if let Err(error) = try_join(self.read(source), self.write(sink, queue)).await {
            self.board.heard().lost.get_or_insert(LostLink(format!("the link to {} is lost: {error}", self.other)));
            _ = self.wake.try_send(());
        }
    }

    /// It differs for each direction, so a stranger who is sent one learns nothing to answer with.
    fn proof(&self, from: Seat, to: Seat) -> blake3::Hash {
        blake3::keyed_hash(&self.secret, format!("{from} to {to}, of {}", from.members).as_bytes())
    }

    async fn write(
        &self,
        mut sink: impl Sink<Bytes, Error = std::io::Error> + Unpin,
        mut queue: UnboundedReceiver<Frame>,
    ) -> Result<()> {
        let (mut told, mut earliest) = (self.board.told.subscribe(), Instant::now());
        let mut frame = Frame::Hello(self.proof(self.own, self.other).into(), self.build.to_owned());
        told.mark_changed();
        loop {
            let encoded = rmp_serde::to_vec(&frame)?;
            let mut fragments = encoded.chunks(FRAGMENT_BYTES).peekable();
            while let Some(fragment) = fragments.next() {
                sink.send([fragment, &[u8::from(fragments.peek().is_none())]].concat().into()).await?;
            }
            if matches!(frame, Frame::Status(Status { left: Some(_), .. }, _)) {
                return Ok(());
            }
            frame = tokio::select! {
                biased;
                _ = async { sleep_until(earliest).await; timeout(HEARTBEAT, told.changed()).await } => {
                    earliest = Instant::now() + STATUS_GAP;
                    let told = told.borrow_and_update();
                    Frame::Status(told.status.clone(), told.stored[self.other.index])
                }
                Some(frame) = queue.recv() => frame,
            };
        }
    }

    async fn read(&self, mut source: impl Stream<Item = std::io::Result<BytesMut>> + Unpin) -> Result<()> {
        let (index, room) = (self.other.index, Arc::new(Semaphore::new(PARCELS_AHEAD)));
        match self.next_frame(&mut source, FRAGMENT_BYTES).await? {
            Frame::Hello(proof, build) if self.proof(self.other, self.own) == proof => {
                self.board.heard().builds[index] = build
            }
            _ => bail!("what answered was not started by this deployer"),
        }
        loop {
            match self.next_frame(&mut source, usize::MAX).await? {
                Frame::Hello(..) => bail!("it said hello twice"),
                Frame::Greeting(greeting) => self.board.heard().greetings[index] = Some(greeting),
                // An engine that has stopped takes no more, and the sender keeps them.
                Frame::Parcel(parcel) => _ = self.arrived.send((index, parcel, room.clone().acquire_owned().await?)),
                Frame::Status(status, stored) => {
                    let mut heard = self.board.heard();
                    heard.acknowledged[index] = heard.acknowledged[index].max(stored);
                    heard.statuses[index] = status;
                }
            }
            _ = self.wake.try_send(());
            if self.board.heard().statuses[index].left.is_some() {
                return Ok(());
            }
        }
    }

    /// A frame comes in fragments, each of which ends in a byte that says whether it is the last.
    async fn next_frame(
        &self,
        source: &mut (impl Stream<Item = std::io::Result<BytesMut>> + Unpin),
        most_bytes: usize,
    ) -> Result<Frame> {
        let mut encoded = vec![];
        loop {
            let silent = |_| anyhow!("it has been silent for {} s", self.patience.as_secs());
            let fragment = timeout(self.patience, source.next()).await.map_err(silent)?.context("it has closed")??;
            let (is_last, fragment) = fragment.split_last().context("it sent an empty frame")?;
            encoded.extend_from_slice(fragment);
            ensure!(encoded.len() <= most_bytes, "it sent too long a frame");
            if *is_last == 1 {
                return Ok(rmp_serde::from_slice(&encoded)?);
            }
        }
    }
}
