//! The streams that the engine hands to Hydro. They never wake it: the engine fills them, then runs the graph.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures_core::Stream;

/// A stream that gives what `next` gives, and is pending when that is nothing.
pub(crate) fn pull<T>(next: impl FnMut() -> Option<T> + Unpin) -> impl Stream<Item = T> + Unpin {
    struct Pull<F>(F);

    impl<T, F: FnMut() -> Option<T> + Unpin> Stream for Pull<F> {
        type Item = T;

        #[inline(always)]
        fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<T>> {
            match (self.0)() {
                None => Poll::Pending,
                item => Poll::Ready(item),
            }
        }
    }

    Pull(next)
}

/// Items on their way to the graph.
pub(crate) struct Mailbox<T>(Rc<RefCell<VecDeque<T>>>);

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Mailbox(Rc::default())
    }
}

impl<T> Clone for Mailbox<T> {
    fn clone(&self) -> Self {
        Mailbox(self.0.clone())
    }
}

impl<T> Mailbox<T> {
    pub(crate) fn put(&self, item: T) {
        self.0.borrow_mut().push_back(item);
    }

    pub(crate) fn take(&self) -> Option<T> {
        self.0.borrow_mut().pop_front()
    }
}
