//! Sets up ureq, with two things that it lacks: patience with a slow link, and plain HTTP through
//! a proxy without CONNECT.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::crypto::ring;
use ureq::config::Config;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, RustlsConnector,
    TcpConnector, Transport,
};
use ureq::{Agent, Error, Timeout};

use super::link::{Link, SILENCE};

/// A connection that is silent for this long is given up, even while others receive bytes.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

pub fn agent(link: &Link) -> Agent {
    // The other provider, aws-lc, has post-quantum key exchange but adds over a minute to a build.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange")]
    let provider = Arc::new(ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .user_agent(concat!("pakfs/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(64)
        .max_idle_connections_per_host(48)
        .timeout_resolve(Some(SILENCE))
        .timeout_connect(Some(SILENCE))
        .timeout_per_read(Some(SILENCE))
        .timeout_per_write(Some(SILENCE))
        .timeout_recv_response(Some(LONGEST_SILENCE))
        .build();
    let plain_proxy = PlainProxyConnector {
        without_proxy: config.clone(),
    };
    // Each connector either makes the connection, wraps it, or passes it on.
    let connector = plain_proxy
        .chain(ConnectProxyConnector::default())
        .chain(TcpConnector::default())
        .chain(PatientConnector { link: link.clone() })
        .chain(RustlsConnector::default());
    Agent::with_parts(config, connector, DefaultResolver::default())
}

#[derive(Debug)]
struct PatientConnector {
    link: Link,
}

impl<In: Transport> Connector<In> for PatientConnector {
    type Out = Patient<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        connection: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        let link = self.link.clone();
        Ok(connection.map(|inner| Patient { inner, link }))
    }
}

/// A connection that goes on waiting while the link is busy with others.
#[derive(Debug)]
struct Patient<T> {
    inner: T,
    link: Link,
}

impl<T: Transport> Transport for Patient<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let start = Instant::now();
        loop {
            let outcome = self.inner.await_input(timeout);
            let was_silent = matches!(outcome, Err(Error::Timeout(Timeout::PerRead)));
            if !was_silent || !self.link.is_flowing() || start.elapsed() >= LONGEST_SILENCE {
                return outcome;
            }
        }
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }
}

/// Connects to the proxy when the URL is `http`. Many proxies allow CONNECT only to port 443.
#[derive(Debug)]
struct PlainProxyConnector {
    without_proxy: Config,
}

impl Connector for PlainProxyConnector {
    type Out = PlainProxy;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<Self::Out>, Error> {
        let (Some(proxy), Some(server)) = (details.config.proxy(), details.uri.authority()) else {
            return Ok(None);
        };
        if details.needs_tls() {
            return Ok(None);
        }
        let resolver = details.resolver;
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: resolver.resolve(proxy.uri(), details.config, details.timeout)?,
            config: &self.without_proxy,
            current_time: details.current_time.clone(),
            run_connector: details.run_connector.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        };
        Ok(Some(PlainProxy {
            inner: (details.run_connector)(&to_proxy)?,
            request_start: format!("GET http://{server}/"),
        }))
    }
}

/// A connection to a proxy, which needs the whole URL in each request where ureq writes the path.
#[derive(Debug)]
struct PlainProxy {
    inner: Box<dyn Transport>,
    request_start: String,
}

impl Transport for PlainProxy {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let mut output = self.inner.buffers().output();
        let Some(rest) = output[..amount].strip_prefix(b"GET /") else {
            return self.inner.transmit_output(amount, timeout);
        };
        let request = [self.request_start.as_bytes(), rest].concat();
        output.write_all(&request)?;
        self.inner.transmit_output(request.len(), timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.inner.await_input(timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }
}
