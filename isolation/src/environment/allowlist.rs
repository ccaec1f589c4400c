//! The names that pass. Each is spelled out, because a tool's prefix also covers its tokens
//! (`UV_PUBLISH_TOKEN`), its caches and its ways of loading code.

use super::locations;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "PATH", "TZ", "TZDIR", "USER", "LOGNAME",
    // Locale
    "LANG", "LANGUAGE", "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION",
    "LC_MEASUREMENT", "LC_MESSAGES", "LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER",
    "LC_TELEPHONE", "LC_TIME",
    // Certificate authorities, and Node's switch for reading the proxy variables
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "NODE_USE_ENV_PROXY",
    // Python's registries
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_CERT", "PIP_PROXY",
    "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY",
    "UV_INSECURE_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_PYTHON_INSTALL_MIRROR",
    "UV_PYTHON", "UV_PYTHON_DOWNLOADS", "UV_EXCLUDE_NEWER", "UV_HTTP_TIMEOUT",
    // Container engines
    "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
    "DOCKER_API_VERSION", "DOCKER_DEFAULT_PLATFORM", "CONTAINER_HOST", "CONTAINER_CONNECTION",
    // Runtimes and their chosen versions; the managers' roots and asdf's versions are in `locations`
    "ASDF_DIR", "NODENV_VERSION", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN",
    "DOTNET_ROOT", "GOROOT", "JAVA_HOME",
];

/// Names that programs read in either case.
#[rustfmt::skip]
const CASELESS_NAMES: &[&str] = &[
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CAFILE", "NPM_CONFIG_STRICT_SSL",
    "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY", "NPM_CONFIG_NOPROXY",
];

pub(crate) fn allows(name: &str) -> bool {
    NAMES.contains(&name)
        || CASELESS_NAMES.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
        || locations::ASDF_VERSIONS.iter().any(|&(_, allowed)| allowed == name)
        || locations::names().any(|allowed| allowed == name)
}

/// Whether a name that passes says where packages come from, and so may hold a registry's password.
pub(crate) fn is_for_registries(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    allows(name)
        && !crate::net::is_proxy_variable(name)
        && ["NPM_CONFIG_", "PIP_", "UV_"].iter().any(|tool| upper.starts_with(tool))
}
