//! The operator's passphrase.

use ferrule_connector_core::Error;

use crate::support::*;

const PASSPHRASE: &str = "correct horse";

#[tokio::test]
async fn it_is_kept_as_a_hash_for_one_tenant_until_it_is_removed() {
    let world = World::new().await;
    world.lock(&PASSPHRASE.into()).await.unwrap();

    let folder = world.close().await;
    for (path, bytes) in folder.files("state") {
        assert!(!String::from_utf8_lossy(&bytes).contains(PASSPHRASE), "{path:?}");
    }
    let world = folder.into_world(|builder| builder).await;
    assert!(world.is_locked() && !world.tenant("alice").is_locked());
    world.check_passphrase(&PASSPHRASE.into()).await.unwrap();

    world.unlock().await.unwrap();
    assert!(!world.reopen().await.is_locked());
}

#[tokio::test]
async fn a_wrong_guess_is_refused_recorded_and_slow() {
    let world = World::new().await;
    world.lock(&PASSPHRASE.into()).await.unwrap();

    tokio::time::pause();
    let began = tokio::time::Instant::now();
    assert_like!(world.check_passphrase(&"wrong horse".into()).await, Err(Error::WrongPassphrase));
    assert!(began.elapsed().as_secs() >= 1);
    assert_eq!(world.audited("passphrase-refused").len(), 1);
}

#[tokio::test]
async fn a_short_one_is_refused() {
    let world = World::new().await;

    assert_like!(world.lock(&"short".into()).await, Err(Error::WeakPassphrase));
    assert!(!world.is_locked());
}
