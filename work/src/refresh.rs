//! One refresh at a time.

use std::time::Instant;

use tokio::sync::Mutex;

/// The turn to renew one value. It keeps the last failure, so that those who waited for a base that is down share one
/// timeout instead of each having their own.
pub struct Refresh<E>(Mutex<Option<(Instant, E)>>);

impl<E> Default for Refresh<E> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<E: Clone> Refresh<E> {
    /// Waits for the turn, and then runs `renew`. It should first look whether another has done the work meanwhile.
    pub async fn run<T>(&self, renew: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let asked = Instant::now();
        let mut failure = self.0.lock().await;
        match &*failure {
            Some((failed, error)) if *failed > asked => Err(error.clone()),
            _ => renew.await.inspect_err(|error| *failure = Some((Instant::now(), error.clone()))),
        }
    }
}
