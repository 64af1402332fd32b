//! The address of an agent's HTTP service, and the 1C user that the gateway is there.

use std::fmt;
use std::path::{Path, PathBuf};

use onegate_infobase::connection::{decode, flag, invalid, read_password, variable};
use onegate_infobase::{Error, Result};
use secrecy::SecretString;
use url::{Host, Url};

/// Follows a publication's own address.
const SERVICE_PATH: &str = "/hs/onegate";

#[derive(Debug, Clone)]
pub struct Endpoint {
    /// The service's root, ending in a slash, with no login and no settings.
    pub(super) url: Url,
    pub(super) user: Option<String>,
    pub password: Option<SecretString>,
    pub(super) ca_file: Option<PathBuf>,
}

impl Endpoint {
    /// `url` is the publication or the service in it.
    pub(crate) fn new(mut url: Url, folder: &Path, may_hold_password: bool) -> Result<Self> {
        let user = Some(decode(url.username())?).filter(|user| !user.is_empty());
        let (mut password, mut ca_file, mut allow_http) = (url.password().map(decode).transpose()?, None, false);
        let mut kept_password = None;
        for (key, value) in url.query_pairs() {
            match &*key {
                "password" => password = Some(value.into()),
                "password_env" => kept_password = Some(variable(&value)?.into()),
                "password_file" => kept_password = Some(read_password(&folder.join(&*value))?),
                "ca_file" => ca_file = Some(folder.join(&*value)),
                "allow_http" => allow_http = flag(&key, &value)?,
                _ => {
                    return Err(invalid("an agent's settings are password_env, password_file, ca_file and allow_http"));
                }
            }
        }
        if password.is_some() && !may_hold_password {
            return Err(Error::InlinePassword);
        }
        let password = password.map(Into::into).or(kept_password);
        if password.is_some() && user.is_none() {
            return Err(invalid("it has a password but no user; write https://USER@HOST/BASE"));
        }
        let path = url.path().trim_end_matches('/');
        let path = format!("{path}{}/", if path.contains("/hs/") { "" } else { SERVICE_PATH });
        url.set_path(&path);
        url.set_query(None);
        url.set_username("").and(url.set_password(None)).map_err(|()| invalid("the URL names no server"))?;
        let endpoint = Self { url, user, password, ca_file };
        if !endpoint.is_encrypted() && !endpoint.is_local() && !allow_http {
            return Err(invalid(
                "http:// would send the 1C user's password and the base's data unencrypted; publish the base over \
                 https://, or accept that with allow_http=true",
            ));
        }
        Ok(endpoint)
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn is_local(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.url.as_str().trim_end_matches('/'))
    }
}
