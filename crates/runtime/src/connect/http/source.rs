//! Gathers requests into chunks.

use std::time::Duration;

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::intake::{Asker, Intake, Post};
use super::server::{Endpoint, Servers, Starter};
use crate::connect::service::CHUNK_BYTES;
use crate::connect::{Chunk, Source, SourceRequest};
use crate::decode::Format;
use crate::epoch::{Cursor, Origin, Receipt, Verdict};

/// How many small chunks may be on their way to the disk. Requests that come meanwhile share the next one, so chunks
/// grow with the load, and no request waits for a timer.
const MOST_UNDER_WAY: usize = 2;
/// How often a small chunk that waits is filled up. A full one need not wait.
const LOOK: Duration = Duration::from_millis(1);

struct Posted {
    name: String,
    starter: Starter,
    posts: Receiver<Post>,
    /// Holds an item for each small chunk that is under way.
    under_way: (Sender<()>, Receiver<()>),
    /// How many lines this run has had.
    lines: u64,
    receipt: Option<Receipt>,
}

pub(super) fn open(servers: &Servers, request: &SourceRequest<'_>) -> Result<Vec<Box<dyn Source>>> {
    ensure!(request.follow, "an HTTP input listens for events and has no end: add --follow");
    let (intake, posts) = Intake::new(&request.shape);
    let (name, starter) = servers.serve(request.uri, Endpoint::Events(intake))?;
    Ok(vec![Box::new(Posted { name, starter, posts, under_way: bounded(MOST_UNDER_WAY), lines: 0, receipt: None })])
}

impl Source for Posted {
    fn name(&self) -> String {
        self.name.clone()
    }

    /// There is no cursor: a client sends again what got no answer.
    fn resume(&mut self, _: &[Cursor]) -> Result<()> {
        self.starter.notify_one();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        let Post { lines: mut bytes, asker, server } = self.posts.recv()?;
        let (mut askers, mut turn) = (vec![asker], None);
        // It waits for its turn and not for posts, or each request would wake this thread.
        loop {
            while bytes.len() < CHUNK_BYTES
                && let Ok(post) = self.posts.try_recv()
            {
                bytes.extend_from_slice(&post.lines);
                askers.push(post.asker);
            }
            if turn.is_some() || bytes.len() >= CHUNK_BYTES {
                break;
            }
            turn = self.under_way.0.send_timeout((), LOOK).ok().map(|()| self.under_way.1.clone());
        }
        self.receipt = Some(Box::new(move |verdicts: Vec<Verdict>| {
            turn.inspect(|turn| _ = turn.try_recv());
            // On the server's own thread, which is then woken once for all of them.
            server.spawn(async move {
                let mut verdicts = verdicts.into_iter();
                for Asker { records, verdicts: client, .. } in askers {
                    _ = client.send(verdicts.by_ref().take(records).collect());
                }
            });
        }));
        let origin = Origin { source: self.name(), line: self.lines + 1, offset: 0 };
        self.lines += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        Ok(Some(Chunk { bytes, format: Format::JsonLines, origin, cursor: None }))
    }

    fn receipt(&mut self) -> Option<Receipt> {
        self.receipt.take()
    }

    fn is_live(&self) -> bool {
        true
    }
}
