//! An app that is built and on its hosts, and how it is started there.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hydro_deploy::rust_crate::RustCrateService;
use hydro_deploy::rust_crate::build::build_crate_memoized;
use hydro_deploy::rust_crate::ports::RustCrateSource;
use hydro_deploy::{Deployment, Host, HostTargetType, LaunchedHost, RustCrate};
use samewise_core::deployment::{Assignment, Seat};
use tokio::sync::mpsc::UnboundedReceiver;

use super::cloud;
use super::layout::Layout;
use super::ssh::SshHost;

/// hydro_deploy reports an exit only when asked.
const POLL: Duration = Duration::from_millis(5);
/// How often, and how far apart, a cloud machine is tried while it may be booting.
const BOOT_TRIES: usize = 24;
const BOOT_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Fleet {
    app: RustCrate,
    /// None if all is on this machine. The seats take them in turn.
    pub(super) hosts: Vec<SshHost>,
    pub(super) members: Option<usize>,
    pub(super) patience: u64,
    /// The deployer's standard output.
    pub(super) output: Arc<File>,
}

/// A process that has been started. Dropping it sends it SIGTERM.
pub(super) struct Started {
    pub(super) seat: Option<Seat>,
    pub(super) service: Arc<RustCrateService>,
    stdout: UnboundedReceiver<String>,
    stderr: UnboundedReceiver<String>,
}

/// What messages call a part. An app with no members has no seat.
pub(super) fn name_of(seat: Option<Seat>) -> String {
    seat.map_or("the app".to_owned(), |seat| seat.to_string())
}

impl Fleet {
    /// Builds the app and ships it. Cloud machines are made only if it `is_run`.
    pub(super) async fn prepare(app: RustCrate, layout: Layout, is_run: bool, output: Arc<File>) -> Result<Fleet> {
        let is_remote = !layout.hosts.is_empty() || !layout.clouds.is_empty();
        let (target, patience) = (if is_remote { layout.target() } else { HostTargetType::Local }, layout.patience);
        let binary = build_crate_memoized(app.get_build_params(target)).await.context("the app does not build")?;
        let machines = layout.hosts.iter().cloned().chain(cloud::machines(&layout, is_run).await?);
        let hosts: Vec<_> = machines.zip(1..).map(|(machine, id)| SshHost { id, machine, target, patience }).collect();
        for host in &hosts {
            let mut tries_left = if host.machine.is_new { BOOT_TRIES } else { 1 };
            while let Err(error) = host.copy_binary(binary).await {
                tries_left -= 1;
                ensure!(tries_left > 0, error);
                tokio::time::sleep(BOOT_PAUSE).await;
            }
        }
        Ok(Fleet { app, hosts, members: layout.members, patience, output })
    }

    /// Starts every part with the command line `arguments`, and a link from each to each.
    pub(super) async fn start_all(&self, arguments: &[String], is_restart: bool) -> Result<Vec<Started>> {
        let host = |index: usize| self.hosts.get(index % self.hosts.len().max(1));
        let parts: Vec<_> = match self.members {
            Some(members) => Seat { index: 0, members }.all().map(|seat| (Some(seat), host(seat.index))).collect(),
            None => vec![(None, host(0))],
        };
        self.start(&parts, arguments, is_restart).await
    }

    /// Starts the app with no seat, on `host` or else on this machine.
    pub(super) async fn start_one(&self, host: Option<&SshHost>, arguments: &[String]) -> Result<Started> {
        Ok(self.start(&[(None, host)], arguments, false).await?.remove(0))
    }

    async fn start(
        &self,
        parts: &[(Option<Seat>, Option<&SshHost>)],
        arguments: &[String],
        is_restart: bool,
    ) -> Result<Vec<Started>> {
        let (mut deployment, mut secret) = (Deployment::new(), [0; 32]);
        getrandom::fill(&mut secret)?;
        let mut services = Vec::<(_, Arc<RustCrateService>)>::new();
        for &(seat, host) in parts {
            let host = host.map_or(deployment.Localhost() as Arc<dyn Host>, |host| Arc::new(host.clone()));
            let app = self.app.clone().display_name(name_of(seat));
            let service = deployment.add_service(app, host);
            service.update_meta(Assignment {
                arguments: arguments.to_vec(),
                seat,
                secret,
                patience: self.patience,
                is_restart,
            });
            for (other, others_service) in &services {
                let (own, other): (Seat, Seat) = seat.zip(*other).context("parts that have links have seats")?;
                service.get_port(other.port()).send_to(&others_service.get_port(own.port()));
            }
            services.push((seat, service));
        }
        deployment.deploy().await?;
        let listen = |(seat, service): (_, Arc<RustCrateService>)| Started {
            seat,
            stdout: service.stdout(),
            stderr: service.stderr(),
            service,
        };
        let started = services.into_iter().map(listen).collect();
        deployment.start().await?;
        Ok(started)
    }
}

impl Started {
    /// Passes its lines on until it ends. Gives its exit status, or else the signal that ended it.
    pub(super) async fn relay(mut self, mut data: impl FnMut(&str), mut note: impl FnMut(&str)) -> i32 {
        loop {
            tokio::select! {
                Some(line) = self.stdout.recv() => data(&line),
                Some(line) = self.stderr.recv() => if line != Assignment::PULSE { note(&line) },
                else => match self.service.exit_code() {
                    // A shell on another host adds 128 to a signal.
                    Some(status @ 129..=192) => return status - 128,
                    Some(status) => return status,
                    None => tokio::time::sleep(POLL).await,
                },
            }
        }
    }
}
