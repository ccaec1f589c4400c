//! Declares each operation once: its input, its output, who may ask it, and what the daemon does.

/// The type of each request.
macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $output:ty;)+) => {$(
        $(#[$doc])*
        #[derive(Debug, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $(#[doc = concat!("The ", stringify!($field), ".")] pub $field: $type,)*
        }

        impl super::Operation for $name {
            const NAME: &str = stringify!($name);
            type Output = $output;
        }
    )+};
}

/// Those types, and a `run` that answers the request if it is one of them.
macro_rules! operations {
    (|$hub:ident, $progress:ident| $(
        $(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $output:ty, $access:expr => $body:expr;
    )+) => {
        requests! { $($(#[$doc])* $name { $($field: $type),* } -> $output;)+ }

        pub(super) async fn run(
            controller: &crate::Controller,
            name: &str,
            input: &super::Json,
            $progress: tokio::sync::mpsc::Sender<String>,
        ) -> Result<Option<super::Json>, crate::Fault> {
            let $hub = controller.hub();
            $(if name == stringify!($name) {
                let $name { $($field),* } = input.decode()?;
                controller.check($access)?;
                let output: $output = $body;
                return Ok(Some(super::Json::of(&output)?));
            })+
            Ok(None)
        }
    };
}
