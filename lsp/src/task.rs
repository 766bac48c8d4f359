//! Work in the background that belongs to something, and ends with it.

use tokio::task::AbortHandle;

/// Dropping it ends the task. So the task must never wait for a request to the client: the library panics if that is
/// dropped.
pub(crate) struct OwnedTask(AbortHandle);

impl OwnedTask {
    pub(crate) fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.is_finished()
    }
}

impl Drop for OwnedTask {
    fn drop(&mut self) {
        self.0.abort();
    }
}
