//! The console's addresses, and what guards each of them.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use ferrule_gateway::{Fault, is_from_own_page};

use crate::sessions::{Admission, Sessions};
use crate::{api, assets, limits, live};

/// Scripts and styles come only from the console's own files, and no text can become markup.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin-allow-popups"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub(crate) fn router(sessions: Arc<Sessions>) -> Router {
    Router::new()
        .route("/api/live", get(live::stream))
        .route("/api/{operation}", post(api::run))
        .route_layer(middleware::from_fn_with_state(sessions.clone(), admit))
        .route("/open/{ticket}", get(open))
        .fallback(get(assets::serve))
        .layer(DefaultBodyLimit::max(limits::REQUEST_BYTES))
        .layer(middleware::from_fn(guard))
        .with_state(sessions)
}

async fn guard(request: Request, next: Next) -> Response {
    let mut response = if is_from_own_page(&request) {
        next.run(request).await
    } else {
        api::refusal(
            StatusCode::FORBIDDEN,
            &Fault::new("only the console's own pages may ask this"),
        )
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn admit(
    State(sessions): State<Arc<Sessions>>,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(session) = sessions.of(request.headers()) else {
        let fault = Fault::new("this browser has no session").fix("run `ferrule console`");
        return api::refusal(StatusCode::UNAUTHORIZED, &fault);
    };
    request.extensions_mut().insert(session);
    next.run(request).await
}

/// The key goes in the fragment, which is sent nowhere, and which the page at once removes.
async fn open(State(sessions): State<Arc<Sessions>>, Path(ticket): Path<String>) -> Response {
    match sessions.redeem(&ticket) {
        Some(Admission { set_cookie, key }) => {
            ([(header::SET_COOKIE, set_cookie)], Redirect::to(&format!("/#key={key}")))
                .into_response()
        }
        None => (StatusCode::GONE, assets::page()).into_response(),
    }
}
