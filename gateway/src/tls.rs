//! The listener's certificate.

use std::path::Path;
use std::sync::Arc;

use onegate_base::{Problem, Result};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::config::TlsFiles;

pub fn acceptor(files: &TlsFiles, folder: &Path) -> Result<TlsAcceptor> {
    let refuse = |file: &Path, cause: &dyn ToString| {
        let hint = "[http.tls] takes two PEM files: the certificate with its chain, and its unencrypted private key.";
        Problem::invalid(format!("{}: {}", file.display(), cause.to_string()), hint)
    };
    let (certificate, key) = (folder.join(&files.certificate), folder.join(&files.key));
    let chain = CertificateDer::pem_file_iter(&certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|error| refuse(&certificate, &error))?;
    let private = PrivateKeyDer::from_pem_file(&key).map_err(|error| refuse(&key, &error))?;
    let versions = ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
    let config = versions.and_then(|config| config.with_no_client_auth().with_single_cert(chain, private));
    Ok(Arc::new(config.map_err(|error| refuse(&certificate, &error))?).into())
}
