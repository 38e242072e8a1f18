//! One listener for each address, shared by the inputs and views that name it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::{Arc, RwLock};

use anyhow::{Context, Result, ensure};
use axum::extract::Request;
use axum::handler::HandlerWithoutStateExt;
use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::sync::Notify;

use super::access::Access;
use super::intake::Intake;
use super::view::View;
use crate::connect::service::Uri;

pub(super) const JSON: &str = "application/json";

pub(super) enum Endpoint {
    Events(Intake),
    View(Arc<View>),
}

type Routes = Arc<RwLock<BTreeMap<String, Arc<(Access, Endpoint)>>>>;

/// Lets a listener answer. Until a source or sink is resumed, later arguments may still add paths, and a client that
/// was told 404 would not try again. Meanwhile connections wait.
pub(super) type Starter = Arc<Notify>;

#[derive(Default)]
pub(super) struct Servers(RefCell<BTreeMap<SocketAddr, (Routes, Starter)>>);

impl Servers {
    /// Serves `endpoint` at `uri`, and returns the name for that.
    pub(super) fn serve(&self, uri: &str, endpoint: Endpoint) -> Result<(String, Starter)> {
        let mut uri = Uri::parse(uri)?;
        ensure!(uri.user.is_none() && uri.password.is_none(), "this is an address to listen on, so it takes no login");
        let token_file = uri.take("token_file");
        uri.finish("no others than token_file")?;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
        ensure!(
            !uri.path.is_empty() && uri.path.chars().all(is_plain),
            "give it a path of one word, as in http://:8080/orders"
        );
        if uri.hosts.starts_with(':') {
            uri.hosts.insert_str(0, "127.0.0.1");
        }
        let address = uri.hosts.to_socket_addrs().ok().and_then(|found| found.min());
        let address = address.filter(|address| address.port() != 0);
        let address = address.context("give an address and a port to listen on, as in http://127.0.0.1:8080/orders")?;
        let access = Access::new(address, token_file)?;
        let (routes, starter) = match self.0.borrow_mut().entry(address) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(listen(address).with_context(|| format!("cannot listen on {address}"))?).clone()
            }
        };
        let mut routes = routes.write().expect("nothing panics under this lock");
        ensure!(!routes.contains_key(&uri.path), "{} is given twice", uri.name());
        routes.insert(uri.path.clone(), Arc::new((access, endpoint)));
        Ok((uri.name(), starter))
    }
}

fn listen(address: SocketAddr) -> Result<(Routes, Starter)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let (routes, starter) = (Routes::default(), Starter::default());
    let (own, start) = (routes.clone(), starter.clone());
    let handler = move |request| async move { answer(&own, request).await };
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    std::thread::spawn(move || {
        runtime.block_on(async {
            start.notified().await;
            axum::serve(listener, handler.into_make_service()).await
        })
    });
    Ok((routes, starter))
}

async fn answer(routes: &Routes, request: Request) -> Result<Response, Refusal> {
    let path = request.uri().path().trim_start_matches('/');
    let (name, key) = path.split_once('/').map_or((path, None), |(name, key)| (name, Some(key)));
    let route = routes.read().expect("nothing panics under this lock").get(name).cloned();
    let Some((access, endpoint)) = route.as_deref() else {
        return Err(Refusal::new(StatusCode::NOT_FOUND, "no input or view has this path"));
    };
    access.check(request.headers())?;
    let only = |method| {
        let refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format!("this path takes only {method}"));
        Ok(([(ALLOW, method)], refusal).into_response())
    };
    match (endpoint, key) {
        (Endpoint::Events(intake), None | Some("")) if request.method() == Method::POST => intake.post(request).await,
        (Endpoint::Events(_), None | Some("")) => only("POST"),
        (Endpoint::View(view), Some(key)) if request.method() == Method::GET => view.get(key),
        (Endpoint::View(_), Some(_)) => only("GET"),
        _ => Err(Refusal::new(StatusCode::NOT_FOUND, "POST events to /PATH, and GET a view's key from /PATH/KEY")),
    }
}

/// A request that changed nothing, or may be sent again.
pub(super) struct Refusal(StatusCode, String);

impl Refusal {
    pub(super) fn new(status: StatusCode, why: impl Into<String>) -> Refusal {
        Refusal(status, why.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = format!("{}\n", serde_json::json!({ "error": self.1 }));
        let mut response = (self.0, [(CONTENT_TYPE, JSON)], body).into_response();
        let hint = match self.0 {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
