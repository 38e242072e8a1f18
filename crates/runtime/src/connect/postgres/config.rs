//! From a URI to the client's settings.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::connect::service::Uri;

pub(super) const OPTIONS: &str =
    "host, port, dbname, user, password, application_name, connect_timeout, options, sslmode and sslrootcert";
/// How long a server may be silent before it counts as lost.
const SILENCE: Duration = Duration::from_secs(20);

pub(super) fn configure(uri: &mut Uri) -> Result<(Config, MakeRustlsConnect)> {
    let hosts = format!("postgres://{}", uri.hosts).parse::<Config>();
    let given = hosts.ok().context("write the server as HOST or HOST:PORT")?;
    let has_port = uri.hosts.rsplit(']').next().is_some_and(|end| end.contains(':'));
    let mut config = match setting(uri, "port", has_port, "PGPORT") {
        Some(port) => at_port(&given, port.parse().context("the port is a number up to 65535")?),
        None => given,
    };
    if let Some(host) = setting(uri, "host", !config.get_hosts().is_empty(), "PGHOST") {
        config.host(&host);
    }
    ensure!(!config.get_hosts().is_empty(), "name the server, or its socket's folder with host=/var/run/postgresql");
    if let Some(user) = uri.take("user").or(uri.user.take()).or_else(|| std::env::var("PGUSER").ok()) {
        config.user(&user);
    }
    if let Some(password) = uri.take("password").or(uri.password.take()).or_else(|| std::env::var("PGPASSWORD").ok()) {
        config.password(password);
    }
    if let Some(database) = setting(uri, "dbname", !uri.path.is_empty(), "PGDATABASE") {
        uri.path = database;
    }
    if !uri.path.is_empty() {
        config.dbname(&uri.path);
    }
    if let Some(options) = uri.take("options") {
        config.options(&options);
    }
    let timeout = uri.take("connect_timeout").map(|seconds| seconds.parse().map(Duration::from_secs)).transpose();
    let timeout = timeout.context("connect_timeout is a whole number of seconds")?.filter(|timeout| !timeout.is_zero());
    config.application_name(uri.take("application_name").unwrap_or("samewise".into()));
    config.connect_timeout(timeout.unwrap_or(SILENCE)).keepalives_idle(SILENCE).tcp_user_timeout(SILENCE);

    let tls = encryption(uri, &mut config)?;
    Ok((config, tls))
}

/// As in libpq: an option goes before the URI's own part, and that before the environment.
fn setting(uri: &mut Uri, option: &str, has_own: bool, variable: &str) -> Option<String> {
    uri.take(option).or_else(|| std::env::var(variable).ok().filter(|value| !has_own && !value.is_empty()))
}

/// The hosts of `given`, whose own ports cannot be replaced.
fn at_port(given: &Config, port: u16) -> Config {
    let mut config = Config::new();
    for host in given.get_hosts() {
        match host {
            Host::Tcp(name) => config.host(name),
            Host::Unix(folder) => config.host_path(folder),
        };
    }
    config.port(port);
    config
}

fn encryption(uri: &mut Uri, config: &mut Config) -> Result<MakeRustlsConnect> {
    let roots_file = uri.take("sslrootcert");
    let is_encrypted = match uri.take("sslmode").as_deref() {
        None => roots_file.is_some() || !config.get_hosts().iter().all(is_local),
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        Some(_) => bail!("sslmode is `verify-full` or `disable`: there is no falling back to plain text"),
    };
    config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
    let mut roots = rustls::RootCertStore::empty();
    if let Some(file) = roots_file.filter(|file| file != "system") {
        let certificates = CertificateDer::pem_file_iter(&file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        roots.add_parsable_certificates(certificates.with_context(|| format!("cannot read {file}"))?);
        ensure!(!roots.is_empty(), "{file} holds no PEM certificate");
    } else if is_encrypted {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let tls = rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    Ok(MakeRustlsConnect::new(tls))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback()),
        Host::Unix(_) => true,
    }
}
