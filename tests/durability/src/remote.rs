//! A source of the app's own, which never has a record.

use std::time::Duration;

use anyhow::{Result, ensure};
use samewise_runtime::{Chunk, Cursor, Link, Source};

/// Its connection is lost while there is a file called `down`.
pub struct Remote;

impl Source for Remote {
    fn name(&self) -> String {
        "remote".to_owned()
    }

    fn resume(&mut self, _: &[Cursor]) -> Result<()> {
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Chunk>> {
        let mut link = Link::new("the bank");
        loop {
            link.retry(|_| true, connect)?;
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn is_live(&self) -> bool {
        true
    }
}

fn connect() -> Result<()> {
    ensure!(!std::fs::exists("down")?, "nobody answers");
    Ok(())
}
