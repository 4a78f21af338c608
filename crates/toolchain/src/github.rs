//! A small client of GitHub's REST API.
//!
//! The token goes only to the API's own origin, and only over TLS or to this machine. Redirects
//! are followed here rather than by the HTTP library, so that this is decided in one place.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Host, Url};

const PAGE_SIZE: usize = 100;
const MAX_REDIRECTS: usize = 5;
const MAX_ATTEMPTS: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long one client waits for rate limits, in all.
const PATIENCE: Duration = Duration::from_secs(90);
/// GitHub's advice for a secondary limit that names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);

/// It has no `Debug`, because it holds the token.
pub struct GitHub {
    agent: Agent,
    api: Url,
    token: String,
    patience: Cell<Duration>,
}

/// No variant holds the token, or a signed address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitHubError {
    Unreachable {
        host: String,
        cause: String,
    },
    RateLimited {
        retry_in: Duration,
    },
    Rejected {
        status: u16,
        message: String,
    },
    /// A setting or a reply that can't be used.
    Invalid(String),
}

/// The start of a list.
pub struct Listed {
    pub items: Vec<Value>,
    pub has_more: bool,
}

impl fmt::Display for GitHubError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable { host, cause } => write!(
                formatter,
                "{host} can't be reached: {cause}. Check the network and GITHUB_API_URL."
            ),
            Self::RateLimited { retry_in } => write!(
                formatter,
                "GitHub's rate limit is used up. Try again in {} s.",
                retry_in.as_secs()
            ),
            Self::Rejected { status, message } => {
                let next = match status {
                    401 => "Set GH_TOKEN to a token that is valid.",
                    403 | 404 => "Check the name, and that the token has access to it.",
                    500.. => "Try again later.",
                    _ => "Check the request.",
                };
                let message = message.trim_end_matches('.');
                write!(formatter, "GitHub answered {status}: {message}. {next}")
            }
            Self::Invalid(reason) => formatter.write_str(reason),
        }
    }
}

impl std::error::Error for GitHubError {}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The authorities in `SSL_CERT_FILE`, as a company's own server needs, or else the public ones.
fn authorities() -> RootCerts {
    let bundle = std::env::var_os("SSL_CERT_FILE").and_then(|path| std::fs::read(path).ok());
    let items = bundle.iter().flat_map(|pem| ureq::tls::parse_pem(pem));
    let certificates = items.filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    match &certificates.collect::<Vec<_>>()[..] {
        [] => RootCerts::WebPki,
        certificates => RootCerts::new_with_certs(certificates),
    }
}

impl GitHub {
    /// The API of github.com.
    pub const PUBLIC_API: &str = "https://api.github.com";

    /// Connects to nothing yet.
    pub fn new(api_url: &str, token: &str) -> Result<Self, GitHubError> {
        let is_safe = |url: &Url| match url.scheme() {
            "http" => is_loopback(url),
            scheme => scheme == "https",
        };
        let api = Url::parse(api_url).ok().filter(is_safe).ok_or_else(|| {
            let reason = "GITHUB_API_URL must be an https address, or an http one on this machine.";
            GitHubError::Invalid(reason.to_owned())
        })?;
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let reason = "the token is empty or has characters that none has. Set GH_TOKEN again.";
            return Err(GitHubError::Invalid(reason.to_owned()));
        }
        #[allow(
            deprecated,
            reason = "aws-lc adds post-quantum key exchange, and minutes of build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(authorities());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(&api)))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("recut/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            agent: config.build().new_agent(),
            api,
            token: token.to_owned(),
            patience: Cell::new(PATIENCE),
        })
    }

    /// `text` without the token.
    pub fn redact(&self, text: &str) -> String {
        text.replace(&self.token, "[REDACTED]")
    }

    /// Each segment and value stays data, whatever it holds.
    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value, GitHubError> {
        self.json(self.follow("GET", self.url(path, query), None)?)
    }

    /// A request that changes something. It is repeated only after a rate limit turned it away.
    pub fn send(&self, method: &str, path: &[&str], body: &Value) -> Result<Value, GitHubError> {
        self.json(self.follow(method, self.url(path, &[]), Some(body))?)
    }

    /// Up to `limit` items, page by page. `field` holds them, where a page isn't a bare list.
    pub fn list(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        field: Option<&str>,
        limit: usize,
    ) -> Result<Listed, GitHubError> {
        let size = limit.min(PAGE_SIZE).to_string();
        let mut next = Some(self.url(path, &[query, &[("per_page", &size)]].concat()));
        let (mut items, mut seen) = (Vec::new(), Vec::new());
        while let Some(url) = next.take_if(|_| items.len() < limit) {
            if url.origin() != self.api.origin() || seen.contains(&url) {
                let reason = "GitHub's next page is on another host, or was read before. \
                              Check GITHUB_API_URL.";
                return Err(GitHubError::Invalid(reason.to_owned()));
            }
            seen.push(url.clone());
            let response = self.follow("GET", url.clone(), None)?;
            let link = header(&response, "link").and_then(next_page);
            next = link.and_then(|link| url.join(link).ok());
            let page = self.json(response)?;
            let list = field.map_or(&page, |field| &page[field]).as_array();
            let list = list.ok_or_else(|| not_understood("it holds no list"))?;
            next = next.filter(|_| !list.is_empty());
            items.extend_from_slice(list);
        }
        let has_more = next.is_some() || items.len() > limit;
        items.truncate(limit);
        Ok(Listed { items, has_more })
    }

    /// The last `keep` bytes of a text, such as a job's log.
    pub fn tail(&self, path: &[&str], keep: usize) -> Result<String, GitHubError> {
        let response = self.follow("GET", self.url(path, &[]), None)?;
        let (mut reader, mut tail) = (response.into_body().into_reader(), VecDeque::new());
        let broken = |error| self.unreachable(&self.api, &ureq::Error::Io(error));
        while io::copy(&mut reader.by_ref().take(1 << 20), &mut tail).map_err(broken)? > 0 {
            tail.drain(..tail.len().saturating_sub(keep));
        }
        Ok(self.redact(&String::from_utf8_lossy(tail.make_contiguous())))
    }

    fn json(&self, mut response: Response<Body>) -> Result<Value, GitHubError> {
        let body = response.body_mut().read_to_vec();
        match &body.map_err(|error| self.unreachable(&self.api, &error))?[..] {
            [] => Ok(Value::Null),
            bytes => serde_json::from_slice(bytes).map_err(|_| not_understood("it isn't JSON")),
        }
    }

    fn follow(
        &self,
        method: &str,
        mut url: Url,
        body: Option<&Value>,
    ) -> Result<Response<Body>, GitHubError> {
        let mut is_own = true;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.persist(method, &url, body, is_own)?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let location = header(&response, "location").and_then(|to| url.join(to).ok());
            url = location.ok_or_else(|| not_understood("it redirects to no address"))?;
            // Once another host has had a say, the token stays behind.
            is_own &= url.origin() == self.api.origin();
            let is_weaker = url.scheme() != "https" && url.scheme() != self.api.scheme();
            if is_weaker || (body.is_some() && !is_own) {
                return Err(not_understood("it redirects to an address that isn't safe"));
            }
        }
        Err(not_understood("it redirects again and again"))
    }

    /// One request, repeated after a rate limit or, if it only reads, a server's error.
    fn persist(
        &self,
        method: &str,
        url: &Url,
        body: Option<&Value>,
        with_token: bool,
    ) -> Result<Response<Body>, GitHubError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut response = self.request(method, url, body, with_token)?;
            let status = response.status().as_u16();
            if status < 400 {
                return Ok(response);
            }
            let text = response.body_mut().read_to_string().unwrap_or_default();
            let reply: Value = serde_json::from_str(&text).unwrap_or_default();
            let standard = response.status().canonical_reason().unwrap_or("no reason");
            let message = self.redact(reply["message"].as_str().unwrap_or(standard));
            let rejected = || GitHubError::Rejected {
                status,
                message: message.clone(),
            };
            let (wait, error) = match rate_limit(&response, &message) {
                Some(retry_in) => (retry_in, GitHubError::RateLimited { retry_in }),
                None if status >= 500 && body.is_none() => {
                    (Duration::from_millis(250) * attempt, rejected())
                }
                None => return Err(rejected()),
            };
            let left = self.patience.get().checked_sub(wait);
            self.patience
                .set(left.filter(|_| attempt < MAX_ATTEMPTS).ok_or(error)?);
            std::thread::sleep(wait);
        }
    }

    fn request(
        &self,
        method: &str,
        url: &Url,
        body: Option<&Value>,
        with_token: bool,
    ) -> Result<Response<Body>, GitHubError> {
        let mut request = Request::builder().method(method).uri(url.as_str());
        if with_token {
            request = request
                .header("authorization", format!("Bearer {}", self.token))
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28");
        }
        let response = match body {
            Some(body) => (request.header("content-type", "application/json"))
                .body(body.to_string())
                .map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let response = response.map_err(ureq::Error::Http).and_then(|it| it);
        response.map_err(|error| self.unreachable(url, &error))
    }

    fn unreachable(&self, url: &Url, error: &ureq::Error) -> GitHubError {
        let cause = match error {
            ureq::Error::BadUri(_) => "the address is malformed".to_owned(),
            ureq::Error::Io(error) => error.to_string(),
            other => other.to_string(),
        };
        GitHubError::Unreachable {
            host: url.host_str().unwrap_or_default().to_owned(),
            cause: self.redact(&cause),
        }
    }
}

fn not_understood(why: &str) -> GitHubError {
    GitHubError::Invalid(format!(
        "GitHub's reply can't be used: {why}. Check GITHUB_API_URL."
    ))
}

/// The `rel="next"` address of a `Link` header.
fn next_page(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let next = links.find(|(_, parameters)| parameters.contains("rel=\"next\""));
    next.map(|(address, _)| address)
}

/// How long to wait, if a reply says that a primary or a secondary limit was reached.
fn rate_limit(response: &Response<Body>, message: &str) -> Option<Duration> {
    let status = response.status().as_u16();
    let seconds = |name| Some(Duration::from_secs(header(response, name)?.parse().ok()?));
    if !matches!(status, 403 | 429) {
        return None;
    }
    let until_reset = || {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let is_used_up = header(response, "x-ratelimit-remaining") == Some("0");
        let reset = seconds("x-ratelimit-reset").filter(|_| is_used_up)?;
        Some(
            reset
                .saturating_sub(now)
                .saturating_add(Duration::from_secs(1)),
        )
    };
    let is_limit = status == 429 || message.to_lowercase().contains("rate limit");
    (seconds("retry-after").or_else(until_reset)).or(is_limit.then_some(DEFAULT_WAIT))
}

/// Where a repository is hosted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    /// With its port, if it is a web address that has one.
    pub host: String,
    /// As in `owner/name`.
    pub repository: String,
}

impl Remote {
    /// From a web, SSH or `git@host:owner/name.git` address. Any user and password are dropped.
    pub fn parse(address: &str) -> Option<Self> {
        let url = match address.contains("://") {
            true => Url::parse(address),
            false => {
                let (host, path) = address.split_once(':')?;
                Url::parse(&format!("ssh://{host}/{path}"))
            }
        };
        let url = url.ok()?;
        let port = url.port().filter(|_| url.scheme().starts_with("http"));
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        let path = url.path().trim_matches('/').trim_end_matches(".git");
        Some(Self {
            host: format!("{}{port}", url.host_str().filter(|_| path.contains('/'))?),
            repository: path.to_owned(),
        })
    }
}
