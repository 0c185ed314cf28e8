//! The two ways of numbering words. They are distinct types, so that one cannot stand for the other.

use std::ops::{Index, IndexMut, Range};

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The first `count` ids, in order.
            pub fn up_to(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
                (0..count as u32).map(Self)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        id_type!($name indexes [T]);
        id_type!($name indexes Vec<T>);
    };
    ($name:ident indexes $items:ty) => {
        impl<T> Index<$name> for $items {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for $items {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

id_type! {
    /// A word's alphabetical rank in its list, so that comparing ids compares words.
    WordId
}

id_type! {
    /// A word's alphabetical rank in its connected component.
    Node
}

/// The first number in `range` for which `holds` is false, given that it is false for all after that.
pub fn partition_point(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}
